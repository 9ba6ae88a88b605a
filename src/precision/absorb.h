/* For this folder only: scaling a value's channels without a node for it. */
#pragma once

#include "build/builder.h"

/* Whether the constants that `x` comes from can take in a positive factor for each position along
 * its last axis, with no effect on anything but its one reader. */
bool can_absorb(value *x, size_t channels);

/* Divides `x` so. */
void absorb(builder *b, value *x, const float *factors, size_t channels);

/* A float32 constant with each position along an axis multiplied or divided by its factor. It has
 * the original's name and statistics. */
value *scaled_constant(builder *b, const value *original, int axis, const float *factors,
                       bool divide);
