/* Convolutions over pictures, which are [batch, channels, height, width]. */
#pragma once

#include "build/weights.h"

typedef struct area {
    int64_t height, width;
} area;

/* A vector for each whole patch, as [batch, width, rows, columns]. */
value *nn_patches(builder *b, scope module, value *x, int64_t width, area patch);

/* Square, and padded by half a kernel. */
typedef struct convolution {
    int64_t channels, kernel, stride;
} convolution;

/* The module "convolution", which has no bias, with the batch norm "normalization" folded in. */
value *nn_normed_convolution(builder *b, scope module, value *x, convolution c);

/* [batch, channels, rows, columns] to [batch, rows * columns, channels]. */
value *nn_grid_to_sequence(builder *b, value *x);
