/* The loops that touch every weight, once per instruction set. All sets give the same bytes.
 * Pointers need only their element's alignment, and inputs and outputs do not overlap. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* to[c * to_stride + r] = from[r * from_stride + c]. Strides count elements. */
typedef void transpose_kernel(const void *from, size_t from_stride, void *to, size_t to_stride,
                              size_t rows, size_t columns);

typedef struct kernels {
    const char *name;
    transpose_kernel *transpose_32; /* four-byte elements */
    transpose_kernel *transpose_8;
    void (*widen_float16)(const uint16_t *from, float *to, size_t count);
    void (*widen_bfloat16)(const uint16_t *from, float *to, size_t count);
    bool (*all_finite)(const float *items, size_t count);

    /* The rest take finite numbers only. */

    /* The largest |x[i]|; 0 for none. */
    float (*peak)(const float *items, size_t count);
    /* The largest of every |x[i]| and every |x[2j] + x[2j + 1]|. */
    float (*pair_peak)(const float *items, size_t count);
    /* x[i] * factor, clamped to +-127 and rounded to nearest, ties to even. */
    void (*quantize)(const float *from, int8_t *to, size_t count, float factor);
} kernels;

/* The fastest set that this processor runs. Cheap, and safe from any thread. */
const kernels *kernels_best(void);
