/* The kernels for AVX-512 F and BW. With KERNELS_SIMULATED, a test supplies the intrinsics. */
#include <math.h>

#include "tensor/kernels_sets.h"

#if defined(__x86_64__) || defined(KERNELS_SIMULATED)
#ifdef KERNELS_SIMULATED
#define AVX512
#else
#include <immintrin.h>
#define AVX512 __attribute__((target("avx512f,avx512bw")))
#endif

/* Sixteen bytes from each of four rows. Shuffles stay within these quarters, so four squares that
 * lie one above the other are transposed at once, and come out side by side as cache lines. */
AVX512 static inline __m512i load_rows(const uint8_t *first, size_t distance)
{
    __m512i rows = _mm512_castsi128_si512(_mm_loadu_si128((const __m128i *)first));
    rows = _mm512_inserti32x4(rows, _mm_loadu_si128((const __m128i *)(first + distance)), 1);
    rows = _mm512_inserti32x4(rows, _mm_loadu_si128((const __m128i *)(first + 2 * distance)), 2);
    return _mm512_inserti32x4(rows, _mm_loadu_si128((const __m128i *)(first + 3 * distance)), 3);
}

/* 16 rows by 16 columns. Rows that are a multiple of 4 KiB apart evict each other from the cache,
 * so each line is read, and each written, in one go. */
AVX512 static inline void block_32(const uint8_t *from, size_t from_stride, uint8_t *to,
                                   size_t to_stride)
{
    __m512i rounds[5][16];
    UNROLLED
    for (size_t i = 0; i < 16; i++)
        rounds[0][i] = _mm512_loadu_si512(from + i * from_stride);
    /* Interleaving a square's top and bottom four times transposes it. */
    __m512i left = _mm512_set_epi32(23, 7, 22, 6, 21, 5, 20, 4, 19, 3, 18, 2, 17, 1, 16, 0);
    __m512i right = _mm512_add_epi32(left, _mm512_set1_epi32(8));
    UNROLLED
    for (size_t n = 0; n < 4; n++) {
        UNROLLED
        for (size_t i = 0; i < 8; i++) {
            __m512i top = rounds[n][i];
            __m512i bottom = rounds[n][i + 8];
            rounds[n + 1][2 * i] = _mm512_permutex2var_epi32(top, left, bottom);
            rounds[n + 1][2 * i + 1] = _mm512_permutex2var_epi32(top, right, bottom);
        }
    }
    UNROLLED
    for (size_t i = 0; i < 16; i++)
        _mm512_storeu_si512(to + i * to_stride, rounds[4][i]);
}

/* 64 rows by 16 columns. Interleaving a square's top and bottom four times transposes it. */
AVX512 static inline void block_8(const uint8_t *from, size_t from_stride, uint8_t *to,
                                  size_t to_stride)
{
    __m512i rounds[5][16];
    UNROLLED
    for (size_t i = 0; i < 16; i++)
        rounds[0][i] = load_rows(from + i * from_stride, 16 * from_stride);
    UNROLLED
    for (size_t n = 0; n < 4; n++) {
        UNROLLED
        for (size_t i = 0; i < 8; i++) {
            rounds[n + 1][2 * i] = _mm512_unpacklo_epi8(rounds[n][i], rounds[n][i + 8]);
            rounds[n + 1][2 * i + 1] = _mm512_unpackhi_epi8(rounds[n][i], rounds[n][i + 8]);
        }
    }
    UNROLLED
    for (size_t i = 0; i < 16; i++)
        _mm512_storeu_si512(to + i * to_stride, rounds[4][i]);
}

AVX512 static void transpose_32(const void *from, size_t from_stride, void *to, size_t to_stride,
                                size_t rows, size_t columns)
{
    block_plan plan = {block_32, 16, 16, 4, kernels_plain.transpose_32};
    transpose_blocks(plan, from, from_stride, to, to_stride, rows, columns);
}

AVX512 static void transpose_8(const void *from, size_t from_stride, void *to, size_t to_stride,
                               size_t rows, size_t columns)
{
    block_plan plan = {block_8, 64, 16, 1, kernels_plain.transpose_8};
    transpose_blocks(plan, from, from_stride, to, to_stride, rows, columns);
}

AVX512 static void widen_float16(const uint16_t *from, float *to, size_t count)
{
    for (; count >= 16; count -= 16, from += 16, to += 16)
        _mm512_storeu_ps(to, _mm512_cvtph_ps(_mm256_loadu_si256((const __m256i *)from)));
    kernels_plain.widen_float16(from, to, count);
}

AVX512 static void widen_bfloat16(const uint16_t *from, float *to, size_t count)
{
    for (; count >= 16; count -= 16, from += 16, to += 16) {
        __m512i wide = _mm512_cvtepu16_epi32(_mm256_loadu_si256((const __m256i *)from));
        _mm512_storeu_si512(to, _mm512_slli_epi32(wide, 16));
    }
    kernels_plain.widen_bfloat16(from, to, count);
}

/* Without their signs, floats are ordered like their bits, with infinity and NaN on top. */
AVX512 static inline __m512i raise_peaks(__m512i peaks, __m512 items)
{
    __m512i bits = _mm512_castps_si512(items);
    return _mm512_max_epi32(peaks, _mm512_and_si512(bits, _mm512_set1_epi32(FLOAT_MAGNITUDE)));
}

AVX512 static inline float highest(__m512i peaks)
{
    return _mm_cvtss_f32(_mm_castsi128_ps(_mm_cvtsi32_si128(_mm512_reduce_max_epi32(peaks))));
}

/* `count` is a multiple of 16. The result is not finite if any item is not. */
AVX512 static float vector_peak(const float *items, size_t count)
{
    __m512i peaks = _mm512_setzero_si512();
    for (size_t i = 0; i < count; i += 16)
        peaks = raise_peaks(peaks, _mm512_loadu_ps(items + i));
    return highest(peaks);
}

AVX512 static bool all_finite(const float *items, size_t count)
{
    size_t rest = count % 16;
    return isfinite(vector_peak(items, count - rest)) &&
           kernels_plain.all_finite(items + count - rest, rest);
}

AVX512 static float peak(const float *items, size_t count)
{
    size_t rest = count % 16;
    return larger_float(vector_peak(items, count - rest),
                        kernels_plain.peak(items + count - rest, rest));
}

AVX512 static float pair_peak(const float *items, size_t count)
{
    __m512i singles = _mm512_setzero_si512();
    __m512i pairs = singles;
    for (; count >= 16; count -= 16, items += 16) {
        __m512 loaded = _mm512_loadu_ps(items);
        /* Each odd item moves onto its partner, and leaves a zero. */
        __m512 odd = _mm512_castsi512_ps(_mm512_srli_epi64(_mm512_castps_si512(loaded), 32));
        singles = raise_peaks(singles, loaded);
        pairs = raise_peaks(pairs, _mm512_add_ps(loaded, odd));
    }
    return larger_float(highest(_mm512_max_epi32(singles, pairs)),
                        kernels_plain.pair_peak(items, count));
}

AVX512 static void quantize(const float *from, int8_t *to, size_t count, float factor)
{
    for (; count >= 16; count -= 16, from += 16, to += 16) {
        __m512 scaled = _mm512_mul_ps(_mm512_loadu_ps(from), _mm512_set1_ps(factor));
        scaled = _mm512_min_ps(_mm512_max_ps(scaled, _mm512_set1_ps(-127)), _mm512_set1_ps(127));
        _mm_storeu_si128((__m128i *)to, _mm512_cvtsepi32_epi8(_mm512_cvtps_epi32(scaled)));
    }
    kernels_plain.quantize(from, to, count, factor);
}

const kernels kernels_avx512 = {
    "avx512",   transpose_32, transpose_8, widen_float16, widen_bfloat16,
    all_finite, peak,         pair_peak,   quantize,
};
#endif
