#include "pipeline/repair.h"

#include <math.h>
#include <string.h>

#include "measure/fitting.h"
#include "measure/probe.h"
#include "pipeline/derive.h"
#include "pipeline/verify.h"

enum { MOST_ATTEMPTS = 4, MOST_LAYERS = 1000, MOST_SAMPLES = 256 };

/* Other samples give a somewhat different error, so the search aims below the limit. */
static const double aim_below_limit = 0.85;

typedef struct search {
    conversion *conversion;
    graph_file *file;
    repair_state *state;
    probe probe;
    probe_samples samples;
    size_t done, total; /* measurements, for the progress bar */
} search;

static bool measure(search *s, probe_samples samples, probe_reading *reading)
{
    conversion *c = s->conversion;
    return progress_report(&c->settings.listener, PROGRESS_CALIBRATE, s->file->name, s->done,
                           s->total, c->err) &&
           probe_measure(&s->probe, samples, verify_slack(c, s->file, c->settings.calibration),
                         reading);
}

static bool rank_layers(search *s, const workload *w)
{
    conversion *c = s->conversion;
    repair_state *r = s->state;
    probe_samples handful;
    r->damage = arena_new(c->memory, layer_damage, r->layers.count);
    if (!r->damage || !probe_expect(&s->probe, c->memory, w, &handful))
        return fail_memory(c->err);
    for (size_t i = 0; i < r->layers.count; i++) {
        probe_reset(&s->probe);
        for (int rung = 0; ladder_format(&r->layers.items[i], rung + 1); rung++) {
            probe_reading reading;
            s->probe.rungs[i] = rung;
            if (!measure(s, handful, &reading))
                return false;
            r->damage[i].on_rung[rung] = reading.error;
            s->done += w->count;
        }
    }
    return ladder_order(c->memory, r->layers, r->damage, &c->plan, s->file->precision->is_auto,
                        &r->steps) ||
           fail_memory(c->err);
}

static int rung_after(const repair_state *r, size_t count, size_t layer_number)
{
    int rung = 0;
    for (const climb *step = r->steps.items; step != r->steps.items + count; step++)
        rung = step->layer == layer_number && step->rung > rung ? step->rung : rung;
    return rung;
}

static bool try_steps(search *s, size_t count, probe_reading *reading)
{
    for (size_t i = 0; i < s->probe.layers; i++)
        s->probe.rungs[i] = rung_after(s->state, count, i);
    bool ok = measure(s, s->samples, reading);
    s->done += s->samples.workload->count;
    return ok;
}

static bool meets(const search *s, probe_reading reading, double most_error)
{
    double demanded = s->file->min_agreement - verify_leeway(s->samples.workload);
    return reading.error <= most_error && !(100 * reading.agreement < demanded);
}

/* A file that was rejected must get better than it was, whatever these samples say of it. */
static bool choose_aim(search *s, double *most_error)
{
    *most_error = aim_below_limit * s->file->max_error / 100;
    probe_reading before;
    if (s->file->verdict != REJECTED)
        return true;
    if (!try_steps(s, s->state->taken, &before))
        return false;
    *most_error = fmin(*most_error, (isnan(s->state->error_before) ? 0.8 : 0.6) * before.error);
    return true;
}

/* Lowers `*count` to the fewest steps, from `low` on, that reach the aim. */
static bool bisect(search *s, double most_error, size_t low, size_t *count)
{
    while (low < *count) {
        size_t middle = low + (*count - low) / 2;
        probe_reading reading;
        if (!try_steps(s, middle, &reading))
            return false;
        if (meets(s, reading, most_error))
            *count = middle;
        else
            low = middle + 1;
    }
    return true;
}

/* The step that reached the aim may be a large one, such as a table, that makes others needless. */
static bool drop_needless(search *s, double most_error, size_t *count)
{
    size_t first = s->state->taken;
    if (*count < first + 2)
        return true;
    climb *steps = s->state->steps.items;
    climb last = steps[*count - 1];
    memmove(steps + first + 1, steps + first, (*count - 1 - first) * sizeof *steps);
    steps[first] = last;
    return bisect(s, most_error, first + 1, count);
}

/* The fewest steps that reach the aim. If none do, all of them, unless those clearly miss the limit
 * itself: `*count` is then left alone. */
static bool find_steps(search *s, size_t *count)
{
    double most_error = 0;
    probe_reading best;
    size_t low = s->state->taken + (s->file->verdict == REJECTED);
    size_t all = s->state->steps.count;
    if (low > all || !choose_aim(s, &most_error) || !try_steps(s, all, &best))
        return !failed(s->conversion->err);
    if (100 * best.error > s->file->max_error / aim_below_limit)
        return true;
    *count = all;
    return !meets(s, best, most_error) ||
           (bisect(s, most_error, low, count) && drop_needless(s, most_error, count));
}

static void count_measurements(search *s, const workload *handful, const workload *all)
{
    const repair_state *r = s->state;
    for (size_t i = 0; !r->damage && i < r->layers.count; i++) {
        for (int rung = 1; ladder_format(&r->layers.items[i], rung); rung++)
            s->total += handful->count;
    }
    s->total += all->count * (3 + 2 * (size_t)log2(2.0 * (double)r->layers.count));
}

static bool run_search(search *s, const char *path, size_t *count)
{
    conversion *c = s->conversion;
    arena scratch = {0};
    workload all;
    workload handful;
    bool ok = workload_spread(&scratch, &c->practice, MOST_SAMPLES, &all, c->err) &&
              workload_handful(&scratch, &all, &handful, c->err) &&
              probe_open(&s->probe, &scratch, c->engine, path, s->state->layers.count,
                         c->settings.threads, c->err);
    if (ok)
        count_measurements(s, &handful, &all);
    ok = ok && (s->state->damage || rank_layers(s, &handful)) &&
         probe_expect(&s->probe, &scratch, &all, &s->samples) && find_steps(s, count);
    arena_free(&scratch);
    return ok;
}

/* The probe starts from the plan as it was before any repair. */
static model *derive_probe(conversion *c, graph_file *f)
{
    repair_state *r = &f->repair;
    quantize_plan plan = c->plan;
    plan.probes = true;
    for (size_t i = 0; i < r->layers.count; i++) {
        if (!plan_set_format(&plan, c->memory, r->layers.items[i].key, r->layers.items[i].format,
                             c->err))
            return NULL;
    }
    precision_outcome same;
    return derive_model(c, f, &plan, &same);
}

static bool take_steps(conversion *c, graph_file *f, size_t count)
{
    repair_state *r = &f->repair;
    r->taken = count;
    for (size_t i = 0; i < r->layers.count; i++) {
        const layer *l = &r->layers.items[i];
        const struct weight_format *format = ladder_format(l, rung_after(r, count, i));
        if (!plan_set_format(&f->plan, c->memory, l->key, format, c->err))
            return false;
    }
    return true;
}

bool repair_plan(conversion *c, const staging *place, graph_file *f, bool *changed)
{
    repair_state *r = &f->repair;
    *changed = false;
    if (r->attempts == 0)
        r->layers = f->outcome.layers;
    size_t fewest = f->precision->is_auto ? 1 : 2;
    if (c->practice.count == 0 || r->attempts == MOST_ATTEMPTS || r->layers.count < fewest ||
        r->layers.count > MOST_LAYERS || !format_safer(f->precision->format))
        return true;
    const char *path = derive_write_scratch(c, place, derive_probe(c, f), false);
    search s = {c, f, r};
    size_t count = r->taken;
    bool ok = path && run_search(&s, path, &count);
    derive_remove_scratch(c, path);
    r->attempts++;
    *changed = count > r->taken;
    return ok && take_steps(c, f, count);
}
