/* For this folder only. A scale for each token costs six more nodes than one for all. Where a norm
 * keeps every token at about one size, the dynamic 8-bit precisions do without it. */
#pragma once

#include "precision/noise.h"

/* Whether `x` is a norm's result, or attention's mix of values that were made from one. */
bool is_bounded_by_norm(const value *x);

/* With room beyond what was seen, once the channels are divided by `factors`. */
code_range fixed_range(const channel_statistics *x, const float *factors);
