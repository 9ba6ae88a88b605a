/* Recording what a graph's values hold while it runs on samples. Nothing is kept of a sample but
 * running totals, so memory does not grow with their number. Subgraphs are not reached. */
#pragma once

#include "base/progress.h"
#include "ir/signature.h"
#include "measure/workload.h"

typedef struct recording_wishes {
    bool peaks;      /* of every float32 value */
    bool channels;   /* of what each matrix of weights is multiplied or convolved with */
    bool histograms; /* of the same values, and of what convolutions give */
    bool sequences;  /* with `channels`, those of 1-D convolutions too, which only static uses */
} recording_wishes;

typedef struct recording {
    arena *memory;
    error *err;
    model *tapped; /* a copy of the graph, whose outputs are what is recorded */
    ARRAY(struct tap) taps;
} recording;

/* The copy's inputs are fixed and renamed as `ports` says, unless that is NULL. */
bool recording_start(recording *r, model *original, const signature *ports, recording_wishes wishes,
                     error *err);

/* `s` runs `r->tapped`. With `peaks_only`, nothing that quantisation is fitted to is recorded. */
bool recording_run(recording *r, const session *s, const workload *w, bool peaks_only,
                   const progress *listener, error *err);

/* Gives the original's values their statistics. */
bool recording_finish(recording *r);
