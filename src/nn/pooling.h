/* From a vector per token to a vector per text, as sentence-transformers does it. */
#pragma once

#include "build/builder.h"

/* [batch, sequence, width] and a [batch, sequence] mask to [batch, width]. Padded positions are
 * never read, and a row of nothing but padding gives finite numbers. */
typedef value *pooling(builder *b, value *x, value *mask);

pooling nn_pool_first, nn_pool_last, nn_pool_max, nn_pool_mean, nn_pool_mean_sqrt,
    nn_pool_weighted_mean;

/* To length 1, along the last axis. */
value *nn_normalize(builder *b, value *x);
