/* The layers that models share. Each takes the weights of the module `name` inside `parent`, with
 * PyTorch's names and shapes, and its input's width from the input. */
#pragma once

#include "build/ops.h"
#include "build/weights.h"

value *nn_linear(builder *b, scope parent, const char *name, value *x, int64_t width);
value *nn_linear_no_bias(builder *b, scope parent, const char *name, value *x, int64_t width);
value *nn_layer_norm(builder *b, scope parent, const char *name, value *x, float epsilon);
value *nn_embedding(builder *b, scope parent, const char *name, value *ids, int64_t rows,
                    int64_t width);

/* [batch, sequence, width] to [batch, width]. */
value *nn_first_token(builder *b, value *x);

/* The size of the last axis; 1 after an error. */
int64_t nn_width(const value *x);
