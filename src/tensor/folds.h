/* What constant folding does with weights that are too large to load. */
#pragma once

#include "tensor/tensor.h"

/* The same elements in another shape, which must hold as many. */
const tensor *tensor_reshape(arena *memory, const tensor *t, extent size, error *err);

/* `count` positions from `start` on, along one axis of a vector or matrix that has them. */
const tensor *tensor_cut(arena *memory, const tensor *t, int axis, int64_t start, int64_t count,
                         error *err);

/* A convolution's float32 [filters, channels, taps] as [filters, taps * channels]. NULL for NULL.
 */
const tensor *tensor_filters_by_tap(arena *memory, const tensor *t, error *err);

typedef enum scaling { SCALE_MULTIPLY, SCALE_DIVIDE } scaling;

/* A float32 tensor with a factor for each position along `axis`. The factors are copied. */
const tensor *tensor_scale(arena *memory, const tensor *t, int axis, const float *factors,
                           scaling how, error *err);

/* How many of those, and of transposes, lie over a weight. Each costs time and scratch. */
int tensor_fold_depth(const tensor *t);
enum { DEEPEST_FOLD = 4 };

/* The functions below read at once, a tile at a time. */

/* Adds the squares of a float32 tensor's elements to the sum of their position along `axis`. */
bool tensor_sum_squares(const tensor *t, int axis, double *sums, error *err);

/* Whether type, shape and bytes are the same. False after an error too. */
bool tensor_equal(const tensor *a, const tensor *b, error *err);

/* Of all the elements. Equal tensors have the same. */
uint64_t tensor_hash(const tensor *t, error *err);

/* Of a few elements. Equal tensors have the same, and so have a matrix and its transpose. */
uint64_t tensor_sample_hash(const tensor *t, error *err);

/* Goes on from `hash`, which starts as 0. */
uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size);
