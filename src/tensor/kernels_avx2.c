/* The kernels for AVX2 with F16C. */
#include <math.h>

#include "tensor/kernels_sets.h"

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,f16c")))

/* Sixteen bytes from each of two rows. Shuffles stay within these halves, so two squares that
 * lie one above the other are transposed at once, and come out side by side. */
AVX2 static inline __m256i load_rows(const uint8_t *first, size_t distance)
{
    return _mm256_loadu2_m128i((const __m128i *)(first + distance), (const __m128i *)first);
}

/* 8 rows by 4 columns. */
AVX2 static inline void transpose_8x4(const uint8_t *from, size_t from_stride, __m256i columns[4])
{
    __m256i rows[4];
    UNROLLED
    for (size_t i = 0; i < 4; i++)
        rows[i] = load_rows(from + i * from_stride, 4 * from_stride);
    __m256i even_left = _mm256_unpacklo_epi32(rows[0], rows[2]);
    __m256i even_right = _mm256_unpackhi_epi32(rows[0], rows[2]);
    __m256i odd_left = _mm256_unpacklo_epi32(rows[1], rows[3]);
    __m256i odd_right = _mm256_unpackhi_epi32(rows[1], rows[3]);
    columns[0] = _mm256_unpacklo_epi32(even_left, odd_left);
    columns[1] = _mm256_unpackhi_epi32(even_left, odd_left);
    columns[2] = _mm256_unpacklo_epi32(even_right, odd_right);
    columns[3] = _mm256_unpackhi_epi32(even_right, odd_right);
}

/* 16 rows by 16 columns. Rows that are a multiple of 4 KiB apart evict each other from the cache,
 * so each line is read, and each written, in one go. */
AVX2 static inline void block_32(const uint8_t *from, size_t from_stride, uint8_t *to,
                                 size_t to_stride)
{
    __m256i halves[2][16];
    for (size_t n = 0; n < 2; n++) {
        UNROLLED
        for (size_t c = 0; c < 16; c += 4)
            transpose_8x4(from + 8 * n * from_stride + 4 * c, from_stride, halves[n] + c);
    }
    for (size_t c = 0; c < 16; c++) {
        _mm256_storeu_si256((__m256i *)(to + c * to_stride), halves[0][c]);
        _mm256_storeu_si256((__m256i *)(to + c * to_stride + 32), halves[1][c]);
    }
}

/* 32 rows by 16 columns. Interleaving a square's top and bottom four times transposes it. */
AVX2 static inline void block_8(const uint8_t *from, size_t from_stride, uint8_t *to,
                                size_t to_stride)
{
    __m256i rounds[5][16];
    UNROLLED
    for (size_t i = 0; i < 16; i++)
        rounds[0][i] = load_rows(from + i * from_stride, 16 * from_stride);
    UNROLLED
    for (size_t n = 0; n < 4; n++) {
        UNROLLED
        for (size_t i = 0; i < 8; i++) {
            rounds[n + 1][2 * i] = _mm256_unpacklo_epi8(rounds[n][i], rounds[n][i + 8]);
            rounds[n + 1][2 * i + 1] = _mm256_unpackhi_epi8(rounds[n][i], rounds[n][i + 8]);
        }
    }
    UNROLLED
    for (size_t i = 0; i < 16; i++)
        _mm256_storeu_si256((__m256i *)(to + i * to_stride), rounds[4][i]);
}

AVX2 static void transpose_32(const void *from, size_t from_stride, void *to, size_t to_stride,
                              size_t rows, size_t columns)
{
    block_plan plan = {block_32, 16, 16, 4, kernels_plain.transpose_32};
    transpose_blocks(plan, from, from_stride, to, to_stride, rows, columns);
}

AVX2 static void transpose_8(const void *from, size_t from_stride, void *to, size_t to_stride,
                             size_t rows, size_t columns)
{
    block_plan plan = {block_8, 32, 16, 1, kernels_plain.transpose_8};
    transpose_blocks(plan, from, from_stride, to, to_stride, rows, columns);
}

AVX2 static void widen_float16(const uint16_t *from, float *to, size_t count)
{
    for (; count >= 8; count -= 8, from += 8, to += 8)
        _mm256_storeu_ps(to, _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)from)));
    kernels_plain.widen_float16(from, to, count);
}

AVX2 static void widen_bfloat16(const uint16_t *from, float *to, size_t count)
{
    for (; count >= 8; count -= 8, from += 8, to += 8) {
        __m256i wide = _mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)from));
        _mm256_storeu_si256((__m256i *)to, _mm256_slli_epi32(wide, 16));
    }
    kernels_plain.widen_bfloat16(from, to, count);
}

/* Without their signs, floats are ordered like their bits, with infinity and NaN on top. */
AVX2 static inline __m256i raise_peaks(__m256i peaks, __m256 items)
{
    __m256i bits = _mm256_castps_si256(items);
    return _mm256_max_epi32(peaks, _mm256_and_si256(bits, _mm256_set1_epi32(FLOAT_MAGNITUDE)));
}

AVX2 static inline float highest(__m256i peaks)
{
    __m128i four = _mm_max_epi32(_mm256_castsi256_si128(peaks), _mm256_extracti128_si256(peaks, 1));
    __m128i two = _mm_max_epi32(four, _mm_srli_si128(four, 8));
    return _mm_cvtss_f32(_mm_castsi128_ps(_mm_max_epi32(two, _mm_srli_si128(two, 4))));
}

/* `count` is a multiple of 16. The result is not finite if any item is not. */
AVX2 static float vector_peak(const float *items, size_t count)
{
    __m256i first = _mm256_setzero_si256();
    __m256i second = first;
    for (size_t i = 0; i < count; i += 16) {
        first = raise_peaks(first, _mm256_loadu_ps(items + i));
        second = raise_peaks(second, _mm256_loadu_ps(items + i + 8));
    }
    return highest(_mm256_max_epi32(first, second));
}

AVX2 static bool all_finite(const float *items, size_t count)
{
    size_t rest = count % 16;
    return isfinite(vector_peak(items, count - rest)) &&
           kernels_plain.all_finite(items + count - rest, rest);
}

AVX2 static float peak(const float *items, size_t count)
{
    size_t rest = count % 16;
    return larger_float(vector_peak(items, count - rest),
                        kernels_plain.peak(items + count - rest, rest));
}

AVX2 static float pair_peak(const float *items, size_t count)
{
    __m256i singles = _mm256_setzero_si256();
    __m256i pairs = singles;
    for (; count >= 16; count -= 16, items += 16) {
        __m256 first = _mm256_loadu_ps(items);
        __m256 second = _mm256_loadu_ps(items + 8);
        singles = raise_peaks(raise_peaks(singles, first), second);
        pairs = raise_peaks(pairs, _mm256_hadd_ps(first, second));
    }
    return larger_float(highest(_mm256_max_epi32(singles, pairs)),
                        kernels_plain.pair_peak(items, count));
}

AVX2 static inline __m256i to_codes(const float *from, __m256 factor)
{
    __m256 scaled = _mm256_mul_ps(_mm256_loadu_ps(from), factor);
    scaled = _mm256_min_ps(_mm256_max_ps(scaled, _mm256_set1_ps(-127)), _mm256_set1_ps(127));
    return _mm256_cvtps_epi32(scaled);
}

AVX2 static void quantize(const float *from, int8_t *to, size_t count, float factor)
{
    __m256 factors = _mm256_set1_ps(factor);
    __m256i order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7); /* packing mixes the halves */
    for (; count >= 32; count -= 32, from += 32, to += 32) {
        __m256i low = _mm256_packs_epi32(to_codes(from, factors), to_codes(from + 8, factors));
        __m256i high =
            _mm256_packs_epi32(to_codes(from + 16, factors), to_codes(from + 24, factors));
        __m256i codes = _mm256_permutevar8x32_epi32(_mm256_packs_epi16(low, high), order);
        _mm256_storeu_si256((__m256i *)to, codes);
    }
    kernels_plain.quantize(from, to, count, factor);
}

const kernels kernels_avx2 = {
    "avx2",     transpose_32, transpose_8, widen_float16, widen_bfloat16,
    all_finite, peak,         pair_peak,   quantize,
};
#endif
