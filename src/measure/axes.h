/* Sizes for the free axes of a graph's inputs. */
#pragma once

#include "data/array.h"
#include "ir/graph.h"

/* A size for each role that an axis may seem to have. */
typedef struct axis_sizes {
    int64_t batch, length, waveform, image, channels;
} axis_sizes;

/* Fills the negative dimensions of `ports`, which are inputs of `m`. Axes of one name get one size.
 * `shapes` is NULL, or the user's "input=2x128,other=2", which may also name axes: "length=128". */
bool axes_choose(const model *m, const char *shapes, axis_sizes sizes, ndarray_list ports,
                 error *err);

/* NULL if the graph has no such input. */
const value *graph_input_named(const graph *g, const char *name);
