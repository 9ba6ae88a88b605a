/* `optimize` and `quantize`: one ONNX file from any source becomes another. */
#include "base/text.h"
#include "ops/infer.h"
#include "os/path.h"
#include "passes/optimize.h"
#include "pipeline/produce.h"
#include "pipeline/report.h"

enum { NEWEST_OPSET = 21 };

static bool check_settings(conversion *c)
{
    const convert_settings *s = &c->settings;
    if (!s->folder)
        return fail(c->err, ERROR_USAGE, "the new file needs a name\nGive one with -o OUT.onnx.");
    if (path_is_folder(s->folder) || text_ends_with(s->folder, "/"))
        return fail(c->err, ERROR_USAGE, "%s is a folder\nGive the new file's name with -o.",
                    s->folder);
    if (s->task || s->inputs || s->outputs || s->renamings || s->fixed)
        return fail(c->err, ERROR_USAGE, "an ONNX file keeps its task, inputs, outputs and axes");
    if (s->opset < 0 || s->opset > NEWEST_OPSET)
        return fail(c->err, ERROR_USAGE, "the opset can be raised to at most %d", NEWEST_OPSET);
    if (strchr(s->precisions, ',') || text_equal(s->precisions, "all"))
        return fail(c->err, ERROR_USAGE, "one file holds one precision, not \"%s\"", s->precisions);
    return quantize_plan_parse(&c->plan, c->memory, s->op_types, s->excluded, s->block_size,
                               c->err);
}

static bool plan_files(conversion *c)
{
    const convert_settings *s = &c->settings;
    const precision *p = precision_named(s->precisions, c->err);
    graph_file *original = p ? conversion_add_file(c, precision_at(0), s->model) : NULL;
    graph_file *result = original ? conversion_add_file(c, p, path_name(s->folder)) : NULL;
    if (!result)
        return false;
    original->given = true;
    original->output.path = s->model;
    result->wanted = true;
    c->folder = path_parent(c->memory, s->folder);
    return c->folder || fail_memory(c->err);
}

/* Reports and globs speak of modules, so a node without a name goes by its result's. */
static bool name_modules(graph *g, void *context)
{
    (void)context;
    for (node *n = g->first; n; n = n->next) {
        if (!n->module[0] && n->output_count > 0 && n->outputs[0] && n->outputs[0]->name)
            n->module = n->outputs[0]->name;
    }
    return true;
}

static bool build_plain_graph(conversion *c)
{
    c->plain = onnx_read_inlined(c->memory, c->settings.model, c->err);
    if (!c->plain)
        return false;
    graph_visit(c->plain->graph, name_modules, NULL);
    /* The opset is raised here, to c->settings.opset. */
    return model_optimize(c->plain, c->err);
}

static bool publish(conversion *c, const staging *place)
{
    graph_file *result = &c->files[1];
    result->published = true;
    c->report = report_build(c, (json_list){0}, (json){0});
    return !failed(c->err) && produce_publish(c, place, result);
}

bool rewrite_file(conversion *c, arena *memory, const convert_settings *settings, error *err)
{
    *c = (conversion){.memory = memory, .err = err, .settings = *settings};
    c->settings.verify = false;
    if (!check_settings(c) || !plan_files(c) || !build_plain_graph(c))
        return false;
    staging place;
    bool ok = staging_open_for(&place, memory, c->folder, c->files[1].name, err) &&
              produce_files(c, &place) && publish(c, &place);
    staging_close(&place);
    return ok;
}
