/* A float32 matrix as integer codes times float32 scales. */
#pragma once

#include "tensor/tensor.h"

/* All are NULL on failure. */
typedef struct quantized {
    const tensor *codes, *scales;
    const tensor *zero_points; /* NULL where they are all quantize_zero_point */
} quantized;

enum { HINTED_DIRECTIONS = 16 };

/* What is known of one element of the vectors that a matrix's rows will be multiplied with. */
typedef struct channel_hint {
    float importance; /* how much an error in this column counts */
    /* Its part in the directions along which those vectors mostly lie, and how far its weights
     * should move against the error that earlier columns have left along each. */
    float directions[HINTED_DIRECTIONS], gains[HINTED_DIRECTIONS];
} channel_hint;

/* int8, uint8, int16 or uint16, symmetric about this: 0, or the middle of an unsigned range. */
int quantize_zero_point(dtype type);

/* Codes of the matrix's shape, and a vector of scales.
 *
 * The pair rule is for int8 that is multiplied. Without VNNI, x86 adds the products of elements 2j
 * and 2j + 1 in 16 bits, saturating. With unsigned activations that cannot overflow while
 * |code[2j] + code[2j + 1]| <= 128. Scaling those sums to 127 leaves room for rounding, and costs
 * far less accuracy than seven-bit weights would. */
quantized quantize_rows(arena *memory, const tensor *matrix, dtype type, bool pair_rule,
                        error *err);
quantized quantize_columns(arena *memory, const tensor *matrix, dtype type, bool pair_rule,
                           error *err);

enum { SMALLEST_BLOCK = 16, LARGEST_BLOCK = 256 };

/* Four bits, in blocks along each row, laid out as MatMulNBits takes them: codes are uint8
 * [rows, blocks, block_size / 2] with the earlier element in the low half, scales [rows, blocks],
 * and zero points are packed like the codes. Without zero points, 8 stands for zero.
 * Each block's scale is searched for the least squared error. `block_size` is a power of two.
 * `hints` is NULL, or has one for each column. */
quantized quantize_blocks(arena *memory, const tensor *matrix, size_t block_size, bool zero_points,
                          const channel_hint *hints, error *err);

/* To the nearest whole number, ties to even, for magnitudes below 2^22. Unlike rintf it vectorises
 * on every processor. */
static inline float round_small(float x)
{
    const float shift = 0x1.8p23F;
    return (x + shift) - shift;
}
