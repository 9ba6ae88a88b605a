/* `optimize` and `quantize`: one ONNX file from any source becomes another. */
#include "base/text.h"
#include "ops/infer.h"
#include "os/path.h"
#include "passes/optimize.h"
#include "passes/plain_form.h"
#include "passes/upgrade.h"
#include "pipeline/calibrate.h"
#include "pipeline/node_choice.h"
#include "pipeline/produce.h"
#include "pipeline/publish.h"
#include "pipeline/samples.h"
#include "pipeline/verify.h"

/* The nodes that our passes add are written as from opset 13 on. */
enum { OLDEST_BUILT_OPSET = 13 };

static bool check_settings(conversion *c)
{
    const convert_settings *s = &c->settings;
    if (!publish_check_file_name(c))
        return false;
    if (s->text_io)
        return fail(c->err, ERROR_USAGE,
                    "a file keeps its inputs here; text-io makes it take text");
    if (s->task || s->inputs || s->outputs || s->renamings || s->fixed)
        return fail(c->err, ERROR_USAGE, "an ONNX file keeps its task, inputs, outputs and axes");
    if (s->opset < 0 || s->opset > NEWEST_UPGRADED_OPSET)
        return fail(c->err, ERROR_USAGE, "the opset can be raised to at most %d",
                    NEWEST_UPGRADED_OPSET);
    if (strchr(s->precisions, ',') || text_equal(s->precisions, "all"))
        return fail(c->err, ERROR_USAGE, "one file holds one precision, not \"%s\"", s->precisions);
    return conversion_parse_plan(c);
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
    return true;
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

static bool is_certain(graph *g, void *context)
{
    for (const node *n = g->first; n; n = n->next) {
        bool draws = text_starts_with(n->op, "Random") || node_is(n, "Bernoulli") ||
                     node_is(n, "Multinomial") || (node_is(n, "Dropout") && node_input(n, 2));
        if (draws && !n->domain[0]) {
            *(const char **)context = n->op;
            return false;
        }
    }
    return true;
}

static bool open_samples(conversion *c, const char *data, workload *w, error *err)
{
    const convert_settings *s = &c->settings;
    return workload_open(c->memory, s->model, c->plain, data, &s->columns,
                         conversion_shapes(c, data), &s->listener, w, err);
}

static bool choose_samples(conversion *c)
{
    const char *random = NULL;
    error problem = {0};
    if (!graph_visit(c->plain->graph, is_certain, (void *)&random))
        error_set(&problem, ERROR_UNSUPPORTED, "its outputs are random, through %s", random);
    else
        open_samples(c, c->settings.data, &c->workload, &problem);
    if (problem.kind == ERROR_UNSUPPORTED)
        verify_give_up(c, problem.message);
    else
        error_pass_on(c->err, &problem);
    return !failed(c->err) && calibration_choose_samples(c, open_samples);
}

static bool build_plain_graph(conversion *c)
{
    const convert_settings *s = &c->settings;
    model *m = c->plain = onnx_read_inlined(c->memory, s->model, c->err);
    if (!m)
        return false;
    graph_visit(m->graph, name_modules, NULL);
    if (!node_choice_check(c))
        return false;
    c->plan.origin = s->model;
    bool to_integers = c->files[1].precision->format != NULL;
    bool skips = s->padding == PADDING_SKIP;
    bool for_speed = to_integers || skips;
    int64_t opset = s->opset;
    if (for_speed && opset < OLDEST_BUILT_OPSET)
        opset = OLDEST_BUILT_OPSET;
    if (m->opset < opset && !(model_infer(m, c->err) && model_upgrade(m, opset, c->err)))
        return false;
    return model_optimize(m, c->err) && (!for_speed || model_make_plain(m, c->err)) &&
           (!skips || produce_find_mask(c)) && node_choice_apply(c) &&
           produce_prepare(c, for_speed);
}

static bool publish(conversion *c, staging *place)
{
    graph_file *result = &c->files[1];
    if (result->precision->format && result->outcome.layers.count == 0)
        conversion_note(c, "%s has no float32 weights that can be quantised%s", c->settings.model,
                        result->outcome.kept.count > 0 ? "; --json says why for each"
                                                       : "; it may be quantised already");
    return publish_alone(c, place, result);
}

bool rewrite_file(conversion *c, arena *memory, const convert_settings *settings, error *err)
{
    conversion_start(c, memory, settings, err);
    if (!check_settings(c) || !plan_files(c))
        return false;
    /* First, since a killed run that was replacing the input may have set it aside. */
    staging place;
    bool ok = staging_open_for(&place, memory, settings->folder, err) && build_plain_graph(c) &&
              verify_find_runtime(c) && (!c->engine || choose_samples(c)) &&
              produce_files(c, &place) && publish(c, &place);
    staging_close(&place);
    return ok;
}
