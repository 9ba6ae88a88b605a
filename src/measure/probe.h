/* Measuring a model's error with any mix of formats, in one session. See PROBE_INPUT. */
#pragma once

#include "measure/trial.h"

typedef struct probe {
    session *session;
    int64_t *rungs; /* one for each layer; set them, then measure */
    size_t layers;
    error *err;
} probe;

bool probe_open(probe *p, arena *memory, const runtime *engine, const char *path, size_t layers,
                size_t threads, error *err);

/* Puts every layer in its most exact format. */
void probe_reset(const probe *p);

/* Samples, and what the most exact formats give for them. */
typedef struct probe_samples {
    const workload *workload;
    const prediction *expected;
} probe_samples;

bool probe_expect(const probe *p, arena *memory, const workload *w, probe_samples *samples);

/* From 0 to 1. The agreement is NaN if the task has none. */
typedef struct probe_reading {
    double error, agreement;
} probe_reading;

/* `slack` is that of a task's agreement. A few samples seldom show a rare change of answer, so the
 * agreement is the lower of the one seen and one that is estimated from magnified errors. */
bool probe_measure(const probe *p, probe_samples samples, float slack, probe_reading *reading);
