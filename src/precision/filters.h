/* For this folder only: a convolution's weights as 8-bit codes, with a scale for each filter. */
#pragma once

#include "tensor/tensor.h"

/* A filter is a row of `matrix`: all the taps of its first input channel, then of the next. */
typedef struct filter_bank {
    const tensor *matrix; /* float32 */
    size_t channels, taps;
    size_t per_group;   /* how many filters read the same channels */
    const float *means; /* of every input channel, up to a common factor; NULL if unknown */
    /* QLinearConv reads a filter tap by tap, with the channels innermost. Without VNNI, it adds the
     * products of each two neighbours in that order in 16 bits, as MatMulInteger does with rows. */
    bool pair_rule;
} filter_bank;

/* The smallest scale for each filter. Reads the weights at once. */
float *filter_scales(arena *memory, const filter_bank *bank, error *err);

/* int8 or uint8, of the matrix's shape. `scales` is a vector. */
const tensor *filter_codes(arena *memory, const filter_bank *bank, const tensor *scales, dtype type,
                           error *err);
