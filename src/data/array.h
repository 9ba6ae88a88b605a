/* Dense arrays in memory: what a graph is fed, and what it gives. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "tensor/tensor.h"

typedef struct ndarray {
    const char *name;
    dtype type;
    int rank;
    int64_t dims[MAX_RANK];
    void *data;
    const char *unread; /* why an array of a file has no type and no data; else NULL */
} ndarray;

typedef struct ndarray_list {
    ndarray *items;
    size_t count;
} ndarray_list;

/* NULL if none has that name. */
const ndarray *ndarray_find(ndarray_list arrays, const char *name);

size_t ndarray_count(const ndarray *array);

/* "[2, 768]", with "?" for a negative dimension. */
extent_text ndarray_print_shape(const ndarray *array);

/* Gives it zeroed data for its type and shape. */
bool ndarray_allocate(arena *memory, ndarray *array, error *err);

/* Whether it holds bools, or integers or real numbers of at least a byte, float8 aside. The
 * functions below take only such arrays. */
bool ndarray_is_numeric(const ndarray *array);
bool ndarray_is_real(const ndarray *array);

double ndarray_get(const ndarray *array, size_t index);
/* The number must be in the type's range. */
void ndarray_set(const ndarray *array, size_t index, double number);

/* Elements as floats, from `first` on. */
void ndarray_read_floats(const ndarray *array, size_t first, size_t count, float *out);

/* Changes the type, with new data, if nothing is lost but rounding between real numbers. Otherwise
 * an ERROR_INPUT, in which `origin` names where the array came from. */
bool ndarray_convert(arena *memory, ndarray *array, dtype type, const char *origin, error *err);
