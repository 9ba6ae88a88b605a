/* Multi-head attention: Vaswani et al. 2017, section 3.2. */
#pragma once

#include "build/builder.h"
#include "build/weights.h"
#include "nn/positions.h"

/* All but `heads` may be left out. */
typedef struct attention {
    int64_t heads;
    value *bias;   /* added to the scaled scores, which are [batch, heads, queries, keys] */
    int64_t terms; /* scores are divided by the root of this many head widths; 0 means 1 */
    rotary rotary;

    /* Relative positions as in Shaw et al. 2018. Each table has a row for each kind of distance,
     * as wide as one head or as all. Queries also meet their distance's row of `position_keys`,
     * and keys their distance's row of `position_queries`. */
    relative_index distances;
    value *position_keys, *position_queries;
    bool positions_unscaled; /* those terms are added after the division, not before */
} attention;

/* The bias that hides padded keys, from a [batch, sequence] mask. */
value *nn_mask_bias(builder *b, value *mask);

/* One that also hides every key from a padded query, which then attends to all alike. */
value *nn_square_mask_bias(builder *b, value *mask);

/* `bias`, with the keys further than `reach` from their query hidden too. */
value *nn_window_bias(builder *b, value *bias, value *mask, int64_t reach);

/* Inputs and result are [batch, sequence, width]. */
value *nn_attention(builder *b, scope module, value *q, value *k, value *v, attention options);
