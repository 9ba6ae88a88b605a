#include "pipeline/program.h"

#include <string.h>

#include "ir/model.h"
#include "os/path.h"
#include "passes/optimize.h"
#include "passes/plain_form.h"
#include "pipeline/produce.h"
#include "pipeline/samples.h"
#include "pipeline/verify.h"

static bool check_settings(conversion *c)
{
    const convert_settings *s = &c->settings;
    if (s->task || s->inputs)
        return fail(
            c->err, ERROR_USAGE,
            "an archive keeps its task and inputs\nExport a module that has those you want.");
    return !s->text_io ||
           fail(c->err, ERROR_USAGE,
                "an archive has no tokenizer\nConvert it, and then use `onnxpress text-io`.");
}

static const char *default_folder(conversion *c)
{
    const char *name = path_name(c->settings.model);
    const char *suffix = strrchr(name, '.');
    size_t length = suffix && suffix > name ? (size_t)(suffix - name) : strlen(name);
    return arena_printf(c->memory, "%.*s-onnx", (int)length, name);
}

bool program_prepare(conversion *c)
{
    const convert_settings *s = &c->settings;
    aten_program *p = &c->program;
    if (!check_settings(c) || !verify_find_runtime(c) ||
        !aten_translate(p, c->memory, s->model, s->opset, &s->listener, c->err))
        return false;
    for (size_t i = 0; i < p->notes.count; i++)
        conversion_note(c, "%s", p->notes.items[i]);
    c->folder = s->folder ? s->folder : default_folder(c);
    if (!c->folder)
        return fail_memory(c->err);
    c->model_type = "torch.export";
    c->fingerprint = p->fingerprint;
    c->parameters = p->parameters;
    c->plan.origin = s->model;
    model *m = c->plain = p->model;
    m->producer = PRODUCER;
    m->producer_version = OXP_VERSION_TEXT;
    return signature_choose_outputs(&c->signature, m, c->err) && model_optimize(m, c->err) &&
           model_make_plain(m, c->err) && (s->padding != PADDING_SKIP || produce_find_mask(c)) &&
           produce_prepare(c, true);
}

/* No other sizes are certain to run. `signed_graph` may have fixed some. */
static const char *example_shapes(conversion *c, const model *signed_graph)
{
    buffer text = {0};
    for (size_t i = 0; i < c->program.examples.count; i++) {
        const value *input = signed_graph->graph->inputs.items[i];
        for (int axis = 0; axis < input->shape.rank; axis++) {
            const dim *d = &input->shape.dims[axis];
            if (axis == 0)
                buffer_printf(&text, "%s%s=", text.size > 0 ? "," : "", input->name);
            buffer_printf(
                &text, "%s%lld", axis > 0 ? "x" : "",
                (long long)(d->known ? d->size : c->program.examples.items[i].dims[axis]));
        }
    }
    const char *kept = text.size > 0 ? arena_strdup(c->memory, buffer_text(&text)) : NULL;
    if (text.failed || (text.size > 0 && !kept))
        no_memory(c->err);
    buffer_free(&text);
    return kept;
}

bool program_open_samples(conversion *c, const char *data, workload *w, error *err)
{
    const convert_settings *s = &c->settings;
    model *signed_graph = model_clone(c->plain, err);
    if (!signed_graph || !signature_finish(&c->signature, signed_graph, err))
        return false;
    const char *usual = example_shapes(c, signed_graph);
    return !failed(c->err) &&
           workload_open_unwritten(c->memory, s->model, signed_graph, data, &s->columns,
                                   conversion_shapes(c, data), usual, &s->listener, w, err);
}
