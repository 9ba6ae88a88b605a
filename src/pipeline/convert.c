#include "pipeline/conversion.h"

#include <math.h>

#include "base/list.h"
#include "base/text.h"
#include "checkpoint/fingerprint.h"
#include "ir/model.h"
#include "os/clock.h"
#include "os/path.h"
#include "passes/pass.h"
#include "pipeline/destination.h"
#include "pipeline/report.h"
#include "pipeline/verify.h"

enum { OLDEST_OPSET = 14, NEWEST_OPSET = 21 };

void conversion_note(conversion *c, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *note = arena_vprintf(c->memory, format, arguments);
    va_end(arguments);
    if (note && array_push(c->memory, &c->notes, note))
        progress_say(&c->settings.listener, PROGRESS_WARNING, "%s", note);
    else
        no_memory(c->err);
}

const char *graph_file_name(const conversion *c, const graph_file *f, const char *data_suffix)
{
    return arena_printf(c->memory, "%s%s%s", f->name, data_suffix,
                        f->verdict == REJECTED ? REJECTED_SUFFIX : "");
}

static bool parse_precisions(conversion *c, bool wanted[MOST_PRECISIONS])
{
    string_list names = {0};
    list_parse(c->memory, c->settings.precisions, &names, c->err);
    for (size_t k = 0; k < names.count; k++) {
        bool all = text_equal(names.items[k], "all");
        const precision *named = all ? NULL : precision_named(names.items[k], c->err);
        for (size_t i = 0; precision_at(i); i++)
            wanted[i] |= all || precision_at(i) == named;
    }
    return !failed(c->err);
}

static bool plan_files(conversion *c)
{
    if (c->settings.opset < OLDEST_OPSET || c->settings.opset > NEWEST_OPSET)
        return fail(c->err, ERROR_USAGE, "the opset must be from %d to %d", OLDEST_OPSET,
                    NEWEST_OPSET);
    bool wanted[MOST_PRECISIONS] = {0};
    const convert_settings *s = &c->settings;
    if (!parse_precisions(c, wanted) ||
        !quantize_plan_parse(&c->plan, c->memory, s->op_types, s->excluded, s->block_size,
                             c->err) ||
        !signature_parse(&c->signature, c->memory, s->inputs, s->outputs, s->renamings, s->fixed,
                         c->err))
        return false;
    for (size_t i = 0; precision_at(i); i++) {
        if (!wanted[i] && !(i == 0 && c->settings.verify))
            continue;
        graph_file *f = &c->files[c->file_count++];
        *f = (graph_file){.precision = precision_at(i), .wanted = wanted[i]};
        f->agreement = f->agreement_but_for_ties = f->error = f->min_agreement = f->max_error = NAN;
        f->name = path_join(c->memory, GRAPH_FOLDER, f->precision->file_name);
        if (!f->name)
            return fail_memory(c->err);
    }
    return true;
}

static const char *default_folder(conversion *c)
{
    const char *name = c->source->label;
    if (!c->source->hub)
        name = path_resolve(c->memory, name);
    return name ? arena_printf(c->memory, "%s-onnx", path_name(name)) : NULL;
}

static bool open_checkpoint(conversion *c)
{
    const task *wanted = c->settings.task ? task_named(c->settings.task, c->err) : NULL;
    /* A missing ONNX Runtime should show before a long download, not after it. */
    if (failed(c->err) || (c->settings.verify && !verify_find_runtime(c)))
        return false;
    c->source = source_open(c->memory, c->settings.model, &c->settings.listener, c->err);
    if (!c->source || !export_prepare(&c->checkpoint, c->source, wanted))
        return false;
    c->folder = c->settings.folder ? c->settings.folder : default_folder(c);
    return c->folder || fail_memory(c->err);
}

/* What the user would not expect from the checkpoint's name. */
static void note_surprises(conversion *c)
{
    const exported *checkpoint = &c->checkpoint;
    const char *label = c->source->label;
    const task *own = task_of_config(checkpoint->config);
    if (checkpoint->note)
        conversion_note(c, "%s: %s", label, checkpoint->note);
    else if (own && own != checkpoint->task && checkpoint->task != &task_feature_extraction)
        conversion_note(c, "%s was saved as %s, but is converted for %s", label, own->holds,
                        checkpoint->task->name);
    if (!json_has(checkpoint->config, "model_type"))
        conversion_note(c, "%s: config.json has no model_type, and is read as %s", label,
                        checkpoint->family->model_type);
    if (json_has(checkpoint->config, "auto_map"))
        conversion_note(
            c, "%s brings its own code (auto_map), which is not run; it is read as plain %s", label,
            checkpoint->family->model_type);
    if (checkpoint->task == &task_feature_extraction && !checkpoint->bare &&
        source_find(c->source, "config_setfit.json"))
        conversion_note(c, "%s is a SetFit model; its embeddings are converted, but not its head",
                        label);
}

/* A mistyped glob would silently quantise what the user meant to spare. */
static bool check_exclusions(conversion *c)
{
    for (size_t i = 0; i < c->plan.excluded.count; i++) {
        string_list glob = {&c->plan.excluded.items[i], 1};
        const node *n = c->checkpoint.model->graph->first;
        const char *example = "";
        for (; n && !list_matches(glob, n->module); n = n->next)
            example = product_weights(n) && !example[0] ? n->module : example;
        if (!n)
            return fail(c->err, ERROR_USAGE, "no module matches %s\nModules have names such as %s.",
                        glob.items[0], example);
    }
    return true;
}

static bool build_plain_graph(conversion *c)
{
    exported *checkpoint = &c->checkpoint;
    if (!export_graph(checkpoint, c->settings.opset, &c->signature))
        return false;
    note_surprises(c);
    checkpoint->model->producer = PRODUCER;
    checkpoint->model->producer_version = OXP_VERSION_TEXT;
    /* Taken before the tokenizer's files are known, since they do not change the graphs. */
    c->fingerprint = checkpoint_fingerprint(&checkpoint->weights, checkpoint->task->name);
    return c->fingerprint && pass_run(&pass_first_token, checkpoint->model, c->err) &&
           pass_run_with(&pass_merge_products, checkpoint->model, &c->plan.excluded, c->err) &&
           check_exclusions(c);
}

/* A tokenizer that is missing or cannot be run does not block a conversion; a damaged one does. */
static bool prepare_tokenizer(conversion *c)
{
    source *s = c->source;
    source_gather_tokenizer(s);
    bool has_json = source_find(s, "tokenizer.json") != NULL;
    if (failed(c->err) || (has_json && !c->settings.verify))
        return !failed(c->err);
    c->tokenizer = tokenizer_load(c->memory, s->folder, c->err);
    c->writes_tokenizer = c->tokenizer && !has_json;
    error problem = *c->err;
    if (problem.kind == ERROR_NOT_FOUND || problem.kind == ERROR_UNSUPPORTED) {
        error_clear(c->err);
        if (problem.kind == ERROR_NOT_FOUND)
            conversion_note(c, "%s has no tokenizer, so the result takes ids, not text", s->label);
        else
            conversion_note(c, "its tokenizer is copied, but cannot be run: %s", problem.message);
    }
    return !failed(c->err);
}

static bool derive_graph(conversion *c, graph_file *f)
{
    model *m = model_clone(c->checkpoint.model, c->err);
    f->output = (onnx_output){.model = m, .external_data = c->settings.external_data};
    if (!m)
        return false;
    f->skips_padding = f->wanted && c->settings.padding == PADDING_SKIP;
    if (c->settings.padding == PADDING_DEFAULT)
        f->skips_padding = f->precision->skips_padding && !c->checkpoint.bare &&
                           !signature_fixes_all(&c->signature, m);
    f->skips_padding &= m->facts.mask != NULL;
    return (!f->skips_padding || pass_run(&pass_skip_padding, m, c->err)) &&
           precision_apply(f->precision, m, &c->plan, &f->kept, c->err) &&
           signature_finish(&c->signature, m, c->err);
}

static bool derive_graphs(conversion *c)
{
    bool ok = true;
    for (size_t i = 0; ok && i < c->file_count; i++)
        ok = derive_graph(c, &c->files[i]);
    return ok;
}

static bool report_plan(conversion *c)
{
    for (graph_file *f = c->files; f < c->files + c->file_count; f++) {
        f->output.path = f->name;
        f->published = onnx_measure(&f->output, c->err);
    }
    c->report = report_build(c, (json_list){0}, json_new_object(c->memory, c->err));
    return !failed(c->err);
}

static bool write_graphs(conversion *c, const destination *d)
{
    onnx_output outputs[MOST_PRECISIONS];
    for (size_t i = 0; i < c->file_count; i++) {
        outputs[i] = c->files[i].output;
        outputs[i].path = staging_path(&d->staging, c->files[i].name, c->err);
        if (!outputs[i].path)
            return false;
    }
    double start = clock_seconds();
    if (!onnx_write(outputs, c->file_count, c->settings.threads, &c->settings.listener, c->err))
        return false;
    progress_say(&c->settings.listener, PROGRESS_DETAIL, "wrote the graphs in %.2f s, with %s",
                 clock_seconds() - start, kernels_best()->name);
    for (size_t i = 0; i < c->file_count; i++)
        c->files[i].output = outputs[i];
    return true;
}

bool convert(conversion *c, arena *memory, const convert_settings *settings, error *err)
{
    *c = (conversion){.memory = memory, .err = err, .settings = *settings};
    if (!plan_files(c) || !open_checkpoint(c) || !build_plain_graph(c) || !derive_graphs(c) ||
        !prepare_tokenizer(c))
        return false;
    if (settings->dry_run)
        return report_plan(c);
    if (settings->verify && !verify_choose_texts(c))
        return false;
    destination d;
    bool ok = destination_open(&d, c) && write_graphs(c, &d) &&
              (!settings->verify || verify_files(c)) && destination_publish(&d);
    destination_close(&d);
    return ok;
}
