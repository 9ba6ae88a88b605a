/* The kernels for 64-bit Arm. With KERNELS_SIMULATED, a test supplies the intrinsics. */
#include <math.h>

#include "tensor/kernels_sets.h"

#if defined(__aarch64__) || defined(KERNELS_SIMULATED)
#ifndef KERNELS_SIMULATED
#include <arm_neon.h>
#endif

static inline void transpose_4x4(const uint8_t *from, size_t from_stride, uint32x4_t columns[4])
{
    uint32x4_t rows[4];
    UNROLLED
    for (size_t i = 0; i < 4; i++)
        rows[i] = vreinterpretq_u32_u8(vld1q_u8(from + i * from_stride));
    uint32x4_t even_left = vzip1q_u32(rows[0], rows[2]);
    uint32x4_t even_right = vzip2q_u32(rows[0], rows[2]);
    uint32x4_t odd_left = vzip1q_u32(rows[1], rows[3]);
    uint32x4_t odd_right = vzip2q_u32(rows[1], rows[3]);
    columns[0] = vzip1q_u32(even_left, odd_left);
    columns[1] = vzip2q_u32(even_left, odd_left);
    columns[2] = vzip1q_u32(even_right, odd_right);
    columns[3] = vzip2q_u32(even_right, odd_right);
}

/* 16 rows by 16 columns. Rows that are a multiple of 4 KiB apart evict each other from the cache,
 * so each line is read, and each written, in one go. */
static inline void block_32(const uint8_t *from, size_t from_stride, uint8_t *to, size_t to_stride)
{
    uint32x4_t quarters[4][16];
    for (size_t n = 0; n < 4; n++) {
        UNROLLED
        for (size_t c = 0; c < 16; c += 4)
            transpose_4x4(from + 4 * n * from_stride + 4 * c, from_stride, quarters[n] + c);
    }
    for (size_t c = 0; c < 16; c++) {
        UNROLLED
        for (size_t n = 0; n < 4; n++)
            vst1q_u8(to + c * to_stride + 16 * n, vreinterpretq_u8_u32(quarters[n][c]));
    }
}

/* 16 rows by 16 columns. Interleaving a square's top and bottom four times transposes it. */
static inline void block_8(const uint8_t *from, size_t from_stride, uint8_t *to, size_t to_stride)
{
    uint8x16_t rounds[5][16];
    UNROLLED
    for (size_t i = 0; i < 16; i++)
        rounds[0][i] = vld1q_u8(from + i * from_stride);
    UNROLLED
    for (size_t n = 0; n < 4; n++) {
        UNROLLED
        for (size_t i = 0; i < 8; i++) {
            rounds[n + 1][2 * i] = vzip1q_u8(rounds[n][i], rounds[n][i + 8]);
            rounds[n + 1][2 * i + 1] = vzip2q_u8(rounds[n][i], rounds[n][i + 8]);
        }
    }
    UNROLLED
    for (size_t i = 0; i < 16; i++)
        vst1q_u8(to + i * to_stride, rounds[4][i]);
}

static void transpose_32(const void *from, size_t from_stride, void *to, size_t to_stride,
                         size_t rows, size_t columns)
{
    block_plan plan = {block_32, 16, 16, 4, kernels_plain.transpose_32};
    transpose_blocks(plan, from, from_stride, to, to_stride, rows, columns);
}

static void transpose_8(const void *from, size_t from_stride, void *to, size_t to_stride,
                        size_t rows, size_t columns)
{
    block_plan plan = {block_8, 16, 16, 1, kernels_plain.transpose_8};
    transpose_blocks(plan, from, from_stride, to, to_stride, rows, columns);
}

static void widen_float16(const uint16_t *from, float *to, size_t count)
{
    for (; count >= 4; count -= 4, from += 4, to += 4)
        vst1q_f32(to, vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(from))));
    kernels_plain.widen_float16(from, to, count);
}

static void widen_bfloat16(const uint16_t *from, float *to, size_t count)
{
    for (; count >= 4; count -= 4, from += 4, to += 4)
        vst1q_f32(to, vreinterpretq_f32_u32(vshlq_n_u32(vmovl_u16(vld1_u16(from)), 16)));
    kernels_plain.widen_bfloat16(from, to, count);
}

/* Without their signs, floats are ordered like their bits, with infinity and NaN on top. */
static inline uint32x4_t raise_peaks(uint32x4_t peaks, float32x4_t items)
{
    return vmaxq_u32(peaks, vandq_u32(vreinterpretq_u32_f32(items), vdupq_n_u32(FLOAT_MAGNITUDE)));
}

static inline float highest(uint32x4_t peaks)
{
    return vget_lane_f32(vreinterpret_f32_u32(vdup_n_u32(vmaxvq_u32(peaks))), 0);
}

/* `count` is a multiple of 8. The result is not finite if any item is not. */
static float vector_peak(const float *items, size_t count)
{
    uint32x4_t first = vdupq_n_u32(0);
    uint32x4_t second = first;
    for (size_t i = 0; i < count; i += 8) {
        first = raise_peaks(first, vld1q_f32(items + i));
        second = raise_peaks(second, vld1q_f32(items + i + 4));
    }
    return highest(vmaxq_u32(first, second));
}

static bool all_finite(const float *items, size_t count)
{
    size_t rest = count % 8;
    return isfinite(vector_peak(items, count - rest)) &&
           kernels_plain.all_finite(items + count - rest, rest);
}

static float peak(const float *items, size_t count)
{
    size_t rest = count % 8;
    return larger_float(vector_peak(items, count - rest),
                        kernels_plain.peak(items + count - rest, rest));
}

static float pair_peak(const float *items, size_t count)
{
    uint32x4_t firsts = vdupq_n_u32(0);
    uint32x4_t seconds = firsts;
    uint32x4_t pairs = firsts;
    for (; count >= 8; count -= 8, items += 8) {
        float32x4_t first = vld1q_f32(items);
        float32x4_t second = vld1q_f32(items + 4);
        firsts = raise_peaks(firsts, first);
        seconds = raise_peaks(seconds, second);
        pairs = raise_peaks(pairs, vpaddq_f32(first, second));
    }
    return larger_float(highest(vmaxq_u32(vmaxq_u32(firsts, seconds), pairs)),
                        kernels_plain.pair_peak(items, count));
}

/* Converting and narrowing both saturate, which leaves only -128 to be raised. */
static inline int8x8_t to_codes(const float *from, float factor)
{
    int32x4_t low = vcvtnq_s32_f32(vmulq_n_f32(vld1q_f32(from), factor));
    int32x4_t high = vcvtnq_s32_f32(vmulq_n_f32(vld1q_f32(from + 4), factor));
    return vqmovn_s16(vcombine_s16(vqmovn_s32(low), vqmovn_s32(high)));
}

static void quantize(const float *from, int8_t *to, size_t count, float factor)
{
    for (; count >= 16; count -= 16, from += 16, to += 16) {
        int8x16_t codes = vcombine_s8(to_codes(from, factor), to_codes(from + 8, factor));
        vst1q_s8(to, vmaxq_s8(codes, vdupq_n_s8(-127)));
    }
    kernels_plain.quantize(from, to, count, factor);
}

const kernels kernels_neon = {
    "neon",     transpose_32, transpose_8, widen_float16, widen_bfloat16,
    all_finite, peak,         pair_peak,   quantize,
};
#endif
