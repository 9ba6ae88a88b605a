#include "pipeline/produce.h"

#include "base/list.h"
#include "ir/model.h"
#include "os/clock.h"
#include "passes/pass.h"
#include "pipeline/calibrate.h"
#include "pipeline/verify.h"

typedef struct module_search {
    string_list glob;
    const char *example;
} module_search;

static bool lacks_module(graph *g, void *context)
{
    module_search *search = context;
    for (const node *n = g->first; n; n = n->next) {
        if (list_matches(search->glob, n->module))
            return false;
        if (!search->example && product_weights(n))
            search->example = n->module;
    }
    return true;
}

/* A mistyped glob would silently quantise what the user meant to spare. */
static bool check_exclusions(conversion *c)
{
    for (size_t i = 0; i < c->plan.excluded.count; i++) {
        module_search search = {{&c->plan.excluded.items[i], 1}};
        if (graph_visit(c->plain->graph, lacks_module, &search))
            return fail(c->err, ERROR_USAGE, "no module matches %s\nModules have names such as %s.",
                        search.glob.items[0], search.example ? search.example : "a node's");
    }
    return true;
}

bool produce_prepare(conversion *c, bool for_speed)
{
    return check_exclusions(c) && (!for_speed || (pass_run(&pass_first_token, c->plain, c->err) &&
                                                  pass_run_with(&pass_merge_products, c->plain,
                                                                &c->plan.excluded, c->err)));
}

static bool derive_graph(conversion *c, graph_file *f)
{
    model *m = model_clone(c->plain, c->err);
    f->output = (onnx_output){.model = m, .external_data = c->settings.external_data};
    if (!m)
        return false;
    f->skips_padding = f->wanted && c->settings.padding == PADDING_SKIP;
    if (c->settings.padding == PADDING_DEFAULT)
        f->skips_padding = f->precision->skips_padding && c->skips_by_default;
    f->skips_padding &= m->facts.mask != NULL;
    return (!f->skips_padding || pass_run(&pass_skip_padding, m, c->err)) &&
           precision_apply(f->precision, m, &c->plan, &f->kept, c->err) &&
           (!c->source || signature_finish(&c->signature, m, c->err));
}

bool produce_graphs(conversion *c)
{
    bool ok = true;
    for (graph_file *f = c->files; ok && f < c->files + c->file_count; f++)
        ok = f->given || derive_graph(c, f);
    return ok;
}

static bool write_graphs(conversion *c, const staging *place)
{
    graph_file *files = &c->files[c->files[0].given];
    size_t count = c->file_count - c->files[0].given;
    onnx_output outputs[MOST_PRECISIONS];
    for (size_t i = 0; i < count; i++) {
        outputs[i] = files[i].output;
        outputs[i].path = staging_path(place, files[i].name, c->err);
        if (!outputs[i].path)
            return false;
    }
    double start = clock_seconds();
    if (!onnx_write(outputs, count, c->settings.threads, &c->settings.listener, c->err))
        return false;
    progress_say(&c->settings.listener, PROGRESS_DETAIL, "wrote the graphs in %.2f s, with %s",
                 clock_seconds() - start, kernels_best()->name);
    for (size_t i = 0; i < count; i++)
        files[i].output = outputs[i];
    return true;
}

bool produce_files(conversion *c, const staging *place)
{
    if (c->workload.count > 0 && calibration_is_wanted(c) && !calibrate(c, place))
        return false;
    return produce_graphs(c) && write_graphs(c, place) && (!c->settings.verify || verify_files(c));
}

/* Its data goes first, so that a graph never stands without it. An earlier rejected file may be in
 * no report, as when it was set beside another checkpoint's results. */
bool produce_publish(const conversion *c, const staging *place, const graph_file *f)
{
    const char *const suffixes[] = {ONNX_DATA_SUFFIX, ""};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        const char *name = arena_printf(c->memory, "%s%s", f->name, suffixes[i]);
        const char *rejected = name ? arena_printf(c->memory, "%s" REJECTED_SUFFIX, name) : NULL;
        if (!rejected)
            return fail_memory(c->err);
        bool staged = f->output.external_data || suffixes[i][0] == '\0';
        if (!staging_remove(place, rejected, c->err) ||
            (staged &&
             !staging_publish(place, name, f->verdict == REJECTED ? rejected : name, c->err)))
            return false;
    }
    return true;
}
