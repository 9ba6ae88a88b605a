/* Recording what a graph's values hold while it runs on samples. Nothing is kept of a sample but
 * running totals, so memory does not grow with their number. */
#pragma once

#include "base/progress.h"
#include "measure/workload.h"

typedef struct recording {
    arena *memory;
    error *err;
    model *tapped; /* a copy of the graph, whose outputs are what is recorded */
    ARRAY(struct tap) taps;
} recording;

/* Taps the range of every float32 value of the main graph. */
bool recording_start(recording *r, model *plain, error *err);

/* `s` runs `r->tapped`. On success the plain graph's values have their statistics. */
bool recording_run(recording *r, const session *s, const workload *w, const progress *listener,
                   error *err);
