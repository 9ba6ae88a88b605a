/* Recognising convolutions, and those that are faster in integers. */
#pragma once

#include "ir/graph.h"

typedef struct convolution {
    value *weights; /* NULL unless it is a Conv with constant float32 weights and bias */
    size_t filters, groups;
    size_t channels, taps; /* of one filter */
    bool is_spatial;       /* it has two or more axes to slide along */
} convolution;

convolution convolution_of(const node *n);

static inline bool is_depthwise(convolution c)
{
    return c.groups > 1 && c.groups == c.filters && c.channels == 1;
}

/* Whether ONNX Runtime has an integer kernel for it that is about as fast as float, or faster. */
bool convolution_has_kernel(const node *n);

/* Whether that is so even with the conversions that its neighbours leave to it. */
bool convolution_gains(const node *n);

/* A ReLU, or a Clip from zero to a constant. `top` is infinite for the former. */
bool is_rectifier(const node *n, float *top);

/* What a rectifier makes of `v`, if nothing else reads it; else `v`. */
value *rectified(value *v);
