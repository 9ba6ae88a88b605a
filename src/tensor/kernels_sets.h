/* For the kernel files and their tests: the sets, and the walk that their transposes share.
 * A vector kernel does whole vectors and hands what is left to the plain set. */
#pragma once

#include "base/checked.h"
#include "tensor/kernels.h"

/* Each vector set is defined only on its own architecture. */
extern const kernels kernels_plain, kernels_avx2, kernels_avx512, kernels_neon;

/* The sets that this processor runs, fastest first; NULL after the plain one. */
const kernels *kernels_usable(size_t index);

enum { FLOAT_MAGNITUDE = 0x7FFFFFFF, FLOAT_EXPONENT = 0x7F800000 };

/* Transposes one block of a fixed size. Strides count bytes. */
typedef void block_kernel(const uint8_t *from, size_t from_stride, uint8_t *to, size_t to_stride);

typedef struct block_plan {
    block_kernel *block;
    size_t rows, columns, element_size;
    transpose_kernel *edges; /* for what does not fill a block */
} block_plan;

/* Goes down a band of rows before moving right. Each cache line of the destination is then
 * finished in one visit, while the band is low enough for the source's lines to stay cached. */
static inline __attribute__((always_inline)) void
transpose_blocks(block_plan plan, const uint8_t *from, size_t from_stride, uint8_t *to,
                 size_t to_stride, size_t rows, size_t columns)
{
    enum { BAND = 64 }; /* a multiple of every block's rows */
    size_t size = plan.element_size;
    size_t whole_rows = rows - rows % plan.rows;
    size_t whole_columns = columns - columns % plan.columns;
    for (size_t top = 0; top < whole_rows; top += BAND) {
        size_t bottom = min_size(top + BAND, whole_rows);
        for (size_t c = 0; c < whole_columns; c += plan.columns) {
            for (size_t r = top; r < bottom; r += plan.rows)
                plan.block(from + (r * from_stride + c) * size, from_stride * size,
                           to + (c * to_stride + r) * size, to_stride * size);
        }
    }
    if (whole_rows > 0 && whole_columns < columns)
        plan.edges(from + whole_columns * size, from_stride, to + whole_columns * to_stride * size,
                   to_stride, whole_rows, columns - whole_columns);
    if (whole_rows < rows && columns > 0)
        plan.edges(from + whole_rows * from_stride * size, from_stride, to + whole_rows * size,
                   to_stride, rows - whole_rows, columns);
}

/* Before a short loop over an array of vectors, so that the array can live in registers. */
#define UNROLLED _Pragma("GCC unroll 16")

static inline float larger_float(float a, float b)
{
    return a > b ? a : b;
}
