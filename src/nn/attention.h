/* Multi-head attention: Vaswani et al. 2017, section 3.2. */
#pragma once

#include "build/builder.h"
#include "build/weights.h"

typedef struct attention {
    int64_t heads;
    value *bias; /* added to the scaled scores, which are [batch, heads, queries, keys] */
} attention;

/* The bias that hides padded keys, from a [batch, sequence] mask. */
value *nn_mask_bias(builder *b, value *mask);

/* Inputs and result are [batch, sequence, width]. */
value *nn_attention(builder *b, scope module, value *q, value *k, value *v, attention options);
