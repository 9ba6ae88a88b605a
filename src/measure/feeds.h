/* Matching a user's arrays to a graph's inputs, and its outputs to their real positions. */
#pragma once

#include "data/array.h"
#include "ir/graph.h"

/* The inputs that must be fed, as session_inputs gives them. One of unknown rank has rank 0. */
bool graph_input_ports(arena *memory, const model *m, ndarray_list *ports, error *err);

/* Fills an empty buffer: "x float32 [?, 64], mask int64 [?, 64]". */
void ports_print(ndarray_list ports, buffer *out);

/* The array for a port of `m`: the one of its name, or else of the name that it had before it was
 * renamed. NULL if there is none. `m` may be NULL, here and below. */
const ndarray *feeds_find(ndarray_list arrays, const model *m, const char *name);

/* An array for each port, under the port's name and in its type. Arrays that were saved without
 * names go by position, if there is one for each port. `origin` names the arrays in errors. */
bool feeds_bind(arena *memory, ndarray_list given, const char *origin, ndarray_list ports,
                const model *m, ndarray_list *inputs, error *err);

/* The input that holds 0 at padded positions and 1 at real ones; NULL if there is none. */
const ndarray *feeds_mask(ndarray_list inputs, const model *m);

/* Whether an array's first axes are the mask's. `mask` may be NULL. */
bool mask_covers(const ndarray *mask, const ndarray *array);

/* Makes an array that the mask covers into a matrix, with a row for each real position. */
bool mask_apply(arena *memory, const ndarray *mask, ndarray *array, error *err);
