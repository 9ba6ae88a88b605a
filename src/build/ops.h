/* Operators by name. What differs between opsets is hidden here. */
#pragma once

#include "build/builder.h"

value *op_unary(builder *b, const char *op, value *x);
value *op_binary(builder *b, const char *op, value *x, value *y);

value *op_add(builder *b, value *x, value *y);
value *op_sub(builder *b, value *x, value *y);
value *op_mul(builder *b, value *x, value *y);
value *op_div(builder *b, value *x, value *y);
value *op_matmul(builder *b, value *x, value *y);

/* x <op> number, for float32. */
value *op_with_float(builder *b, const char *op, value *x, float number);

value *op_cast(builder *b, value *x, dtype type);
value *op_softmax(builder *b, value *x); /* over the last axis */
value *op_cumsum(builder *b, value *x, int64_t axis);

/* `op` is "ReduceMax", say. The axis stays, with a size of 1. */
value *op_reduce(builder *b, const char *op, value *x, int64_t axis);

/* Over the last axes, as many as the constant `gain` has. From opset 17. `bias` may be NULL. */
value *op_layer_norm(builder *b, value *x, value *gain, value *bias, float epsilon);

value *op_reshape(builder *b, value *x, int_list dims); /* 0 copies a dimension; -1 is the rest */
value *op_transpose(builder *b, value *x, int_list order);
value *op_unsqueeze(builder *b, value *x, int_list axes);
value *op_squeeze(builder *b, value *x, int64_t axis);
value *op_gather(builder *b, value *data, value *indices, int64_t axis);
value *op_slice(builder *b, value *x, int64_t axis, int64_t start, int64_t end);
value *op_concat(builder *b, value_list parts, int64_t axis);

/* Cuts the last axis into `sizes.count` parts. */
void op_split(builder *b, value *x, int_list sizes, value **parts);

/* Along axis 1 of [batch, sequence, width]: each position gets the one `offset` after it, or zeros
 * where there is none. */
value *op_shift(builder *b, value *x, int64_t offset);

/* For what a builder knows of a result's size and no shape rule can. */
value *op_assume(builder *b, value *x, int axis, dim size);

/* The size of one of x's axes, as a scalar. */
value *op_size(builder *b, value *x, int64_t axis);

/* 0, 1, ... up to the size of one of x's axes. */
value *op_indices(builder *b, value *x, int64_t axis);
