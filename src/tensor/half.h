/* Recipes for float16. Each takes a float32 tensor; given NULL, those that make one give NULL. */
#pragma once

#include "tensor/tensor.h"

#define HALF_LARGEST 65504.0F
#define HALF_SMALLEST_NORMAL 0x1p-14F

/* Rounds to nearest, ties to even. What is too large becomes infinite. */
const tensor *tensor_to_half(arena *memory, const tensor *t, error *err);

/* Finite elements that float16 cannot hold become `fill`, with their own sign. */
const tensor *tensor_within_half(arena *memory, const tensor *t, float fill, error *err);

/* Reads the whole tensor for its largest finite magnitude. */
bool tensor_finite_peak(const tensor *t, float *peak, error *err);
