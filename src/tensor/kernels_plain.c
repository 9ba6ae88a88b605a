/* The kernels in portable C: the definition that the vector sets must match. */
#include <math.h>
#include <string.h>

#include "tensor/kernels_sets.h"

static inline void transpose(const uint8_t *from, size_t from_stride, uint8_t *to, size_t to_stride,
                             size_t rows, size_t columns, size_t size)
{
    enum { BAND = 32 };
    for (size_t top = 0; top < rows; top += BAND) {
        size_t bottom = min_size(top + BAND, rows);
        for (size_t c = 0; c < columns; c++) {
            for (size_t r = top; r < bottom; r++)
                memcpy(to + (c * to_stride + r) * size, from + (r * from_stride + c) * size, size);
        }
    }
}

static void transpose_32(const void *from, size_t from_stride, void *to, size_t to_stride,
                         size_t rows, size_t columns)
{
    transpose(from, from_stride, to, to_stride, rows, columns, 4);
}

static void transpose_8(const void *from, size_t from_stride, void *to, size_t to_stride,
                        size_t rows, size_t columns)
{
    transpose(from, from_stride, to, to_stride, rows, columns, 1);
}

/* The bits of the float that equals a half without its sign. */
static uint32_t widen_magnitude(uint32_t half)
{
    enum { SMALLEST_NORMAL = 0x0400, INFINITE = 0x7C00, QUIET = 0x00400000 };
    if (half >= INFINITE) /* Processors make a signalling NaN quiet as they convert it. */
        return FLOAT_EXPONENT | half << 13 | (half > INFINITE ? QUIET : 0);
    if (half >= SMALLEST_NORMAL)
        return (half << 13) + ((127U - 15U) << 23);
    float subnormal = (float)half * 0x1p-24F;
    uint32_t bits = 0;
    memcpy(&bits, &subnormal, sizeof bits);
    return bits;
}

static void widen_float16(const uint16_t *from, float *to, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t bits = (from[i] & 0x8000U) << 16 | widen_magnitude(from[i] & 0x7FFFU);
        memcpy(to + i, &bits, sizeof bits);
    }
}

static void widen_bfloat16(const uint16_t *from, float *to, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t bits = (uint32_t)from[i] << 16;
        memcpy(to + i, &bits, sizeof bits);
    }
}

static bool all_finite(const float *items, size_t count)
{
    size_t others = 0;
    for (size_t i = 0; i < count; i++)
        others += !isfinite(items[i]);
    return others == 0;
}

static float peak(const float *items, size_t count)
{
    float largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = larger_float(largest, fabsf(items[i]));
    return largest;
}

static float pair_peak(const float *items, size_t count)
{
    float largest = peak(items, count);
    for (size_t i = 0; i + 1 < count; i += 2)
        largest = larger_float(largest, fabsf(items[i] + items[i + 1]));
    return largest;
}

static void quantize(const float *from, int8_t *to, size_t count, float factor)
{
    /* Floats this large have no fraction, so adding it rounds, without a call into libm. */
    const float rounder = 0x1.8p23F;
    for (size_t i = 0; i < count; i++) {
        float scaled = larger_float(from[i] * factor, -127);
        float shifted = (scaled < 127 ? scaled : 127) + rounder;
        to[i] = (int8_t)(shifted - rounder);
    }
}

const kernels kernels_plain = {
    "plain",    transpose_32, transpose_8, widen_float16, widen_bfloat16,
    all_finite, peak,         pair_peak,   quantize,
};
