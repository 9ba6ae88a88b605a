#include "pipeline/produce.h"

#include <math.h>

#include "base/list.h"
#include "base/text.h"
#include "os/clock.h"
#include "passes/pass.h"
#include "pipeline/calibrate.h"
#include "pipeline/derive.h"
#include "pipeline/repair.h"
#include "pipeline/run_file.h"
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

/* Nothing says that such a graph ignores padding, so skipping it rests on verification. */
bool produce_find_mask(conversion *c)
{
    const graph *g = c->plain->graph;
    for (size_t i = 0; i < g->inputs.count; i++) {
        value *v = g->inputs.items[i];
        if (text_equal(signature_original_name(c->plain, v->name), "attention_mask") &&
            v->shape.rank == 2)
            c->plain->facts = (model_facts){.mask = v, .reads_first_token = true};
    }
    return c->plain->facts.mask ||
           fail(c->err, ERROR_USAGE,
                "padding cannot be skipped: %s has no input attention_mask of rank 2",
                c->settings.model);
}

bool produce_prepare(conversion *c, bool for_speed)
{
    return check_exclusions(c) && (!for_speed || (pass_run(&pass_first_token, c->plain, c->err) &&
                                                  pass_run_with(&pass_merge_products, c->plain,
                                                                &c->plan.excluded, c->err)));
}

static bool derive_files(conversion *c, const staging *place, graph_file *first)
{
    bool ok = calibrate(c, place);
    for (graph_file *f = first; ok && f < c->files + c->file_count; f++) {
        bool changed = false;
        ok = derive_file(c, f) && (!f->precision->is_auto || repair_plan(c, place, f, &changed)) &&
             (!changed || derive_file(c, f));
    }
    return ok;
}

bool produce_graphs(conversion *c)
{
    return derive_files(c, NULL, c->files + c->files[0].given);
}

static bool write_graphs(conversion *c, const staging *place, graph_file *files, size_t count)
{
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

static bool may_be_repaired(const conversion *c, const graph_file *f)
{
    return !failed(c->err) && f->verdict == REJECTED && f->was_run && f->precision->format &&
           c->files[0].verdict != REJECTED;
}

static void note_repair(conversion *c, graph_file *f)
{
    if (f->verdict == REJECTED && f->repair.attempts > 0 &&
        !(f->reason = arena_printf(c->memory, "%s; repair could not mend that", f->reason)))
        no_memory(c->err);
    size_t raised = 0;
    for (size_t i = 0; i < f->repair.layers.count; i++)
        raised += f->outcome.layers.items[i].format != f->repair.layers.items[i].format;
    if (raised > 0 && f->verdict == VERIFIED && !f->precision->is_auto)
        conversion_note(c,
                        "%s was repaired: raising %zu of its %zu layers to a safer form took its "
                        "error from %.3g%% to %.3g%%; the report names them",
                        f->name, raised, f->repair.layers.count, f->repair.error_before, f->error);
}

static void verify_and_repair(conversion *c, const staging *place, graph_file *f)
{
    verify_file(c, f);
    bool changed = false;
    while (may_be_repaired(c, f) && repair_plan(c, place, f, &changed) && changed) {
        if (isnan(f->repair.error_before))
            f->repair.error_before = f->error;
        if (derive_file(c, f) && write_graphs(c, place, f, 1))
            verify_file(c, f);
    }
    if (!failed(c->err))
        note_repair(c, f);
}

/* Two sessions at once keep all cores busy while either loads, but their memory adds up. So large
 * models take turns, as does the probe of `auto`, which holds every format. Only texts have batches
 * that are not timed. */
static bool reference_may_overlap(const conversion *c)
{
    enum { MOST_BYTES = 1200 << 20 };
    bool may = c->settings.threads > 1 && c->workload.texts.count > 0 &&
               c->files[0].output.size <= MOST_BYTES;
    for (size_t i = 0; i < c->file_count; i++)
        may &= !c->files[i].precision->is_auto;
    return may;
}

/* The fp32 file needs no statistics, so it is written first. Calibration then borrows its weights,
 * and runs beside it. */
static bool start_reference(conversion *c, const staging *place)
{
    graph_file *f = c->files;
    f->base = c->plain;
    f->plan = c->plan;
    if (!derive_file(c, f) || !write_graphs(c, place, f, 1))
        return false;
    if (reference_may_overlap(c))
        run_file_in_background(c, f);
    return !failed(c->err);
}

static bool write_files(conversion *c, const staging *place)
{
    const graph_file *reference = c->files;
    bool starts_first = c->settings.verify && !reference->given && c->file_count > 1;
    graph_file *rest = c->files + (starts_first || reference->given);
    if ((starts_first && !start_reference(c, place)) || !derive_files(c, place, rest) ||
        !write_graphs(c, place, rest, (size_t)(c->files + c->file_count - rest)))
        return false;
    /* Other files wait for their turn, since a session may widen their weights to fp32's size. */
    if (reference->run && precision_multiplies_bytes(rest->precision))
        run_file_early(c, rest);
    return !failed(c->err);
}

bool produce_files(conversion *c, const staging *place)
{
    bool given = c->files[0].given;
    bool verifies = write_files(c, place) && c->settings.verify && (!given || verify_original(c));
    for (size_t i = given; verifies && !failed(c->err) && i < c->file_count; i++)
        verify_and_repair(c, place, &c->files[i]);
    run_file_drop_all(c);
    return !failed(c->err);
}
