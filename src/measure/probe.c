#include "measure/probe.h"

#include <math.h>

#include "measure/compare.h"
#include "precision/precision.h"

static const float magnification = 4;

bool probe_open(probe *p, arena *memory, const runtime *engine, const char *path, size_t layers,
                size_t threads, error *err)
{
    *p = (probe){session_open(memory, engine, path, threads, err),
                 arena_new(memory, int64_t, layers), layers, err};
    if (!p->session || !p->rungs)
        return fail_memory(err);
    session_hold(p->session, (ndarray){PROBE_INPUT, DTYPE_INT64, 1, {(int64_t)layers}, p->rungs});
    return true;
}

void probe_reset(const probe *p)
{
    for (size_t i = 0; i < p->layers; i++)
        p->rungs[i] = INT32_MAX;
}

bool probe_expect(const probe *p, arena *memory, const workload *w, probe_samples *samples)
{
    probe_reset(p);
    *samples = (probe_samples){w, trial_predict(w, p->session, memory, p->err)};
    return samples->expected != NULL;
}

/* Multiplies every difference from the expected outputs by `factor`. */
static void magnify(const prediction *actual, const prediction *expected, size_t count,
                    float factor)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t output = 0; output < actual[i].count; output++) {
            const output_rows *rows = &actual[i].outputs[output];
            float *ours = (float *)rows->items;
            const float *theirs = expected[i].outputs[output].items;
            for (size_t k = 0; k < rows->rows * rows->width; k++)
                ours[k] = theirs[k] + factor * (ours[k] - theirs[k]);
        }
    }
}

/* An answer changes where the error exceeds its margin. Small margins are about evenly spread, so
 * errors k times as large, to either side, change k times as many. */
static double estimate_agreement(probe_samples s, const prediction *actual, float slack)
{
    const workload *w = s.workload;
    double seen = predictions_agreement(w, actual, s.expected, slack);
    if (isnan(seen) || slack > 0 || w->model.task == &task_feature_extraction)
        return seen;
    magnify(actual, s.expected, w->count, magnification);
    double changed = 1 - predictions_agreement(w, actual, s.expected, 0);
    magnify(actual, s.expected, w->count, -1);
    changed += 1 - predictions_agreement(w, actual, s.expected, 0);
    return fmin(seen, 1 - changed / (2 * magnification));
}

bool probe_measure(const probe *p, probe_samples samples, float slack, probe_reading *reading)
{
    arena scratch = {0};
    const prediction *actual = trial_predict(samples.workload, p->session, &scratch, p->err);
    if (actual) {
        reading->error = predictions_error(actual, samples.expected, samples.workload->count);
        reading->agreement =
            isfinite(reading->error) ? estimate_agreement(samples, actual, slack) : 0;
    }
    arena_free(&scratch);
    return actual != NULL;
}
