/* Finding which of one file's inputs or outputs is which of another's. */
#pragma once

#include "data/array.h"
#include "ir/graph.h"

/* Arrays, and the graph that knows their original names, which may be NULL. */
typedef struct named_arrays {
    ndarray_list arrays;
    const model *graph;
} named_arrays;

typedef struct pairing {
    const ndarray **partners; /* one of theirs, or NULL, for each of ours */
    bool *taken;              /* for each of theirs */
    size_t count;
    bool ambiguous; /* some that are left over could be paired in more than one way */
} pairing;

/* By name, original or not; then arr_N, as NumPy calls what has no name, by position; then by a
 * shape that only one on each side has. Two that are alone on their sides always pair. */
bool arrays_pair(arena *memory, named_arrays ours, named_arrays theirs, pairing *p, error *err);

bool arrays_same_shape(const ndarray *a, const ndarray *b);
