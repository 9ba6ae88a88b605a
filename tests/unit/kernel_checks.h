/* Compares a set of kernels with the plain one. Every array ends where its allocation does, so
 * that AddressSanitizer sees an overrun, and starts at a random distance from an aligned place. */
#pragma once

#include <float.h>
#include <math.h>

#include "base/arena.h"
#include "tensor/kernels_sets.h"
#include "unit.h"

enum { ROUNDS = 600, HALVES = 1 << 16, UNTOUCHED = 0xA5 };

static inline void *skewed_array(arena *memory, uint64_t *seed, size_t count, size_t size)
{
    size_t skew = random_below(seed, 64);
    uint8_t *bytes = arena_alloc(memory, skew + count, size);
    assert_non_null(bytes);
    memset(bytes, UNTOUCHED, (skew + count) * size);
    return bytes + skew * size;
}

/* A finite float, often an awkward one. */
static inline float awkward_float(uint64_t *seed)
{
    static const float edges[] = {0,      FLT_TRUE_MIN, FLT_MIN, FLT_MAX, 0.49999997F, 126.5F,
                                  127.5F, 128,          32768,   65536,   0x1p31F,     0x1p32F};
    float sign = random_below(seed, 2) ? 1 : -1;
    switch (random_below(seed, 4)) {
    case 0:
        return sign * edges[random_below(seed, COUNT_OF(edges))];
    case 1:
        return sign * ((float)random_below(seed, 130) + 0.5F);
    case 2: {
        float fraction = random_float(seed);
        return ldexpf(fraction, (int)random_below(seed, 276) - 149);
    }
    default:
        return 140 * random_float(seed);
    }
}

/* Some arrays are tame throughout, or the same few large values would be every peak. */
static inline float *random_floats(arena *memory, uint64_t *seed, size_t count)
{
    static const float ranges[] = {0, 1e-40F, 1, 200, FLT_MAX};
    size_t kind = random_below(seed, COUNT_OF(ranges) + 2);
    float *items = skewed_array(memory, seed, count, sizeof *items);
    for (size_t i = 0; i < count; i++)
        items[i] =
            kind < COUNT_OF(ranges) ? ranges[kind] * random_float(seed) : awkward_float(seed);
    return items;
}

static inline size_t random_stride(uint64_t *seed, size_t least)
{
    size_t kind = random_below(seed, 8);
    return kind == 0 ? round_up(least, 256) : least + (kind < 4 ? 0 : random_below(seed, 40));
}

static inline void check_transpose(transpose_kernel *tested, transpose_kernel *reference,
                                   size_t size)
{
    uint64_t seed = size;
    for (int round = 0; round < ROUNDS / 3; round++) {
        arena memory = {0};
        size_t rows = round % 4 ? random_below(&seed, 150) : 16 * random_below(&seed, 10);
        size_t columns = round % 3 ? random_below(&seed, 90) : 16 * random_below(&seed, 5);
        size_t from_stride = random_stride(&seed, columns);
        size_t to_stride = random_stride(&seed, rows);
        size_t from_count = rows > 0 ? (rows - 1) * from_stride + columns : 0;
        size_t to_count = columns > 0 ? (columns - 1) * to_stride + rows : 0;
        uint8_t *from = skewed_array(&memory, &seed, from_count, size);
        for (size_t i = 0; i < from_count * size; i++)
            from[i] = (uint8_t)random_next(&seed);
        uint8_t *actual = skewed_array(&memory, &seed, to_count, size);
        uint8_t *expected = skewed_array(&memory, &seed, to_count, size);
        tested(from, from_stride, actual, to_stride, rows, columns);
        reference(from, from_stride, expected, to_stride, rows, columns);
        assert_memory_equal(actual, expected, to_count * size);
        arena_free(&memory);
    }
}

static inline void check_widening(const kernels *set)
{
    uint64_t seed = 2;
    for (int round = 0; round < ROUNDS; round++) {
        arena memory = {0};
        size_t count = round == 0 ? HALVES : random_below(&seed, 100);
        uint16_t *from = skewed_array(&memory, &seed, count, sizeof *from);
        for (size_t i = 0; i < count; i++)
            from[i] = (uint16_t)(round == 0 ? i : random_next(&seed));
        float *actual = skewed_array(&memory, &seed, count, sizeof *actual);
        float *expected = skewed_array(&memory, &seed, count, sizeof *expected);
        set->widen_float16(from, actual, count);
        kernels_plain.widen_float16(from, expected, count);
        assert_memory_equal(actual, expected, count * sizeof *actual);
        set->widen_bfloat16(from, actual, count);
        kernels_plain.widen_bfloat16(from, expected, count);
        assert_memory_equal(actual, expected, count * sizeof *actual);
        arena_free(&memory);
    }
}

static inline void check_all_finite(const kernels *set)
{
    static const uint32_t others[] = {0x7F800000, 0xFF800000, 0x7FC00000, 0x7F800001, 0xFFFFFFFF};
    uint64_t seed = 3;
    for (size_t count = 0; count < 70; count++) {
        arena memory = {0};
        float *items = random_floats(&memory, &seed, count);
        assert_true(set->all_finite(items, count));
        for (size_t i = 0; i < count; i++) {
            float kept = items[i];
            memcpy(items + i, &others[random_below(&seed, COUNT_OF(others))], sizeof kept);
            assert_false(set->all_finite(items, count));
            items[i] = kept;
        }
        arena_free(&memory);
    }
}

static inline void check_peaks(const kernels *set)
{
    uint64_t seed = 5;
    for (int round = 0; round < 4 * ROUNDS; round++) {
        arena memory = {0};
        size_t count = random_below(&seed, 150);
        const float *items = random_floats(&memory, &seed, count);
        float actual[] = {set->peak(items, count), set->pair_peak(items, count)};
        float expected[] = {kernels_plain.peak(items, count),
                            kernels_plain.pair_peak(items, count)};
        assert_memory_equal(actual, expected, sizeof actual);
        arena_free(&memory);
    }
}

static inline void check_quantize(const kernels *set)
{
    uint64_t seed = 6;
    for (int round = 0; round < 4 * ROUNDS; round++) {
        arena memory = {0};
        size_t count = random_below(&seed, 150);
        const float *from = random_floats(&memory, &seed, count);
        float factor = round % 2 ? 1 : awkward_float(&seed);
        int8_t *actual = skewed_array(&memory, &seed, count, 1);
        int8_t *expected = skewed_array(&memory, &seed, count, 1);
        set->quantize(from, actual, count, factor);
        kernels_plain.quantize(from, expected, count, factor);
        assert_memory_equal(actual, expected, count);
        arena_free(&memory);
    }
}

static inline void check_kernels(const kernels *set)
{
    check_transpose(set->transpose_32, kernels_plain.transpose_32, 4);
    check_transpose(set->transpose_8, kernels_plain.transpose_8, 1);
    check_widening(set);
    check_all_finite(set);
    check_peaks(set);
    check_quantize(set);
}

/* The instruction that widens a half, which SIMDe either lacks or lets signalling NaNs through. */
static inline void simulate_widening(const void *halves, void *floats, size_t count)
{
    uint16_t from[16];
    float to[16];
    memcpy(from, halves, count * sizeof *from);
    kernels_plain.widen_float16(from, to, count);
    memcpy(floats, to, count * sizeof *to);
}
