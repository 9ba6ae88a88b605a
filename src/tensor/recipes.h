/* Tensors defined by other tensors. Given NULL, each gives NULL, so that calls can be chained. */
#pragma once

#include "tensor/tensor.h"

/* float32, float16, bfloat16 or float64 as float32. Reading fails on a NaN or an infinity, with an
 * error that names `name` and `origin`; both must outlive the tensor. */
const tensor *tensor_finite_floats(arena *memory, const tensor *t, const char *name,
                                   const char *origin, error *err);

const tensor *tensor_transpose(arena *memory, const tensor *matrix, error *err);

/* The matrix that `t` is the transpose of; NULL if it is no transpose. */
const tensor *tensor_transposed_from(const tensor *t);

typedef enum join_direction { JOIN_ROWS, JOIN_COLUMNS } join_direction;

/* Matrices below or beside each other, or vectors end to end (JOIN_COLUMNS). */
const tensor *tensor_join(arena *memory, const tensor *const *parts, size_t count,
                          join_direction direction, error *err);

/* base + scale * left * right, all in float32. A vector counts as a matrix of one row, and as the
 * base is added to every row. */
const tensor *tensor_add_product(arena *memory, const tensor *base, float scale, const tensor *left,
                                 const tensor *right, error *err);

/* Over each row of a float32 matrix. */
const tensor *tensor_layer_norm(arena *memory, const tensor *x, const tensor *gain,
                                const tensor *bias, float epsilon, error *err);

/* Elements of a file from `offset` on, with neighbours along each axis `steps` elements apart. No
 * step is negative, and the caller has seen that the last element is inside the file. */
const tensor *tensor_from_view(arena *memory, dtype type, extent size, extent steps,
                               const file *source, uint64_t offset, error *err);

/* How many rows of this length a recipe should work on at a time to stay in the cache. */
size_t recipe_strip_rows(size_t row_bytes);
