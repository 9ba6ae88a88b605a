/* The layers that models share. Each takes the weights of the module `name` inside `parent`, with
 * PyTorch's names and shapes, and its input's width from the input. */
#pragma once

#include "build/ops.h"
#include "build/weights.h"

value *nn_linear(builder *b, scope parent, const char *name, value *x, int64_t width);
value *nn_linear_maybe_bias(builder *b, scope parent, const char *name, value *x, int64_t width,
                            bool bias);
value *nn_layer_norm(builder *b, scope parent, const char *name, value *x, float epsilon);
value *nn_layer_norm_maybe_bias(builder *b, scope parent, const char *name, value *x, float epsilon,
                                bool bias);
value *nn_embedding(builder *b, scope parent, const char *name, value *ids, int64_t rows,
                    int64_t width);

/* A layer norm with these weights, in any opset: see op_layer_norm. */
value *nn_standardize(builder *b, value *x, value *gain, value *bias, float epsilon);

/* A convolution along the sequence of [batch, sequence, width] that keeps the shape. */
value *nn_sequence_conv(builder *b, scope parent, const char *name, value *x, int64_t kernel,
                        int64_t groups);

/* [batch, sequence, width] to [batch, width]. */
value *nn_first_token(builder *b, value *x);

/* The size of the last axis; 1 after an error. */
int64_t nn_width(const value *x);
