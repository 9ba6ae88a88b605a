/* Layers applied to constants at conversion, as recipes over float32 matrices and vectors. Sums are
 * taken in a fixed order, so the bytes are the same on every machine. Given NULL, each gives NULL.
 */
#pragma once

#include "tensor/tensor.h"

/* x [rows, inner] times weights [inner, columns], plus a bias [columns]. */
const tensor *tensor_linear(arena *memory, const tensor *x, const tensor *weights,
                            const tensor *bias, error *err);

const tensor *tensor_layer_norm(arena *memory, const tensor *x, const tensor *gain,
                                const tensor *bias, float epsilon, error *err);
