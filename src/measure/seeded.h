/* Inputs for a graph that comes without samples: random, the same on every run, and valid. */
#pragma once

#include "ir/graph.h"
#include "measure/axes.h"
#include "runtime/runtime.h"

enum { SEEDED_COUNT = 8 };

/* Samples take turns between two sets of shapes. */
enum { SEEDED_SHAPE_SETS = 2 };

typedef struct seeded_inputs {
    ndarray_list shapes[SEEDED_SHAPE_SETS]; /* without data */
    const struct seeded_rule *rules;        /* one for each input */
    size_t first;                           /* another, even number gives other samples */
} seeded_inputs;

/* Sizes for the free axes are tried on `probe`, until it runs; with NULL, the likeliest are taken.
 * For `shapes`, see axes_choose. A graph that cannot be fed is an ERROR_UNSUPPORTED. */
bool seeded_plan(arena *memory, const model *m, const char *shapes, const session *probe,
                 seeded_inputs *plan, error *err);

/* The same with one set of shapes, and with those of the `wanted` batch, length and waveform that
 * are not 0. */
bool seeded_plan_sized(arena *memory, const model *m, const char *shapes, axis_sizes wanted,
                       const session *probe, seeded_inputs *plan, error *err);

bool seeded_make(const seeded_inputs *plan, size_t index, arena *memory, ndarray_list *arrays,
                 error *err);
