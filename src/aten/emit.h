/* What the translations build with, beyond build/ops.h: any element type, and sizes that are only
 * known at run time. A size is an int64 scalar. */
#pragma once

#include "build/ops.h"

static inline bool is_float(dtype type)
{
    return type == DTYPE_FLOAT32 || type == DTYPE_FLOAT64;
}

/* The type to compute in. ONNX Runtime has few kernels for booleans and narrow integers. */
static inline dtype roomy(dtype type)
{
    return is_float(type) || type == DTYPE_INT32 ? type : DTYPE_INT64;
}

/* Adds no node if it has that type. */
value *emit_cast(builder *b, value *x, dtype type);

value *emit_number(builder *b, dtype type, double number);
value *emit_integer(builder *b, dtype type, int64_t number);

/* x <op> number, and number <op> x, in x's type. */
value *with_number(builder *b, const char *op, value *x, double number);
value *from_number(builder *b, const char *op, double number, value *x);

value *emit_where(builder *b, value *condition, value *if_true, value *if_false);

value *emit_zero_for_nan(builder *b, value *x);

/* Towards zero. */
value *emit_truncate(builder *b, value *x);

/* atan2 */
value *emit_angle(builder *b, value *y, value *x);

/* The product of the sizes of those axes. */
value *emit_count(builder *b, value *x, int_list axes);

/* Scalars, end to end. */
value *emit_vector(builder *b, value_list scalars);

/* Sizes to edit, and to make a vector of. */
typedef struct size_list {
    value *items[MAX_RANK];
    size_t count;
} size_list;

void sizes_append(size_list *list, value *size);

/* Appends the sizes of x's axes that are at least `start` and below `end`. */
void sizes_append_axes(builder *b, size_list *list, value *x, int start, int end);

/* Unlike op_reshape, these take a size of 0 as itself. */
value *emit_reshape(builder *b, value *x, value *dims);
value *emit_reshape_to(builder *b, value *x, const size_list *sizes);

/* x, repeated to the shape of `like`. */
value *emit_expand_as(builder *b, value *x, value *like);

/* The shape that they all broadcast to. */
value *emit_common_shape(builder *b, value_list tensors);

/* A float32 tensor of one number. */
value *emit_filled(builder *b, float number, int_list dims);

/* 0, 1, ... up to `count`. */
value *emit_range(builder *b, value *count);

/* A tensor of x's shape, in which each element is its own place in x's flattened form. */
value *emit_places(builder *b, value *x);

/* x with `updates` at, or added to, the flattened `places`, to whose shape they broadcast. */
value *emit_scatter(builder *b, value *x, value *places, value *updates, bool adds);

/* `op` is "ReduceMax", say. With no axes it gives x. */
value *emit_reduce(builder *b, const char *op, value *x, int_list axes, bool keeps_axes);

/* The axes from `start` up to `end`. */
extent axes_between(int start, int end);

/* As Python's x[start:end:step] along that axis. Any of the three may be NULL. */
value *emit_slice(builder *b, value *x, int axis, value *start, value *end, value *step);

/* Each position along the axis `count` times in a row. */
value *emit_repeat_each(builder *b, value *x, int axis, value *count);

/* Side by side along a new last axis. */
value *emit_pairs(builder *b, value *first, value *second);

value *emit_swap(builder *b, value *x, int rank, int first, int second);

/* Takes `count` axes from `from` on, and puts them so that they start at `to`. */
value *emit_move_axes(builder *b, value *x, int rank, int from, int count, int to);

/* Gives a vector axes of size 1 after it, so that it broadcasts along an earlier axis. */
value *emit_followed_by(builder *b, value *vector, int axes);
