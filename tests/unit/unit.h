/* cmocka, the headers that it needs first, and what many tests share. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* cmocka's fail(), and so its fail_msg(), would clash with the product's. */
#pragma push_macro("fail")
#undef fail
#include <cmocka.h>
#pragma pop_macro("fail")

#include "base/error.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

static inline void assert_no_error(const error *err)
{
    assert_string_equal(err->message, "");
    assert_int_equal(err->kind, ERROR_NONE);
}

static inline void assert_error(const error *err, error_kind kind, const char *part)
{
    if (!strstr(err->message, part))
        assert_string_equal(err->message, part);
    assert_int_equal(err->kind, kind);
}

/* SplitMix64: seeded, and the same on every platform. */
static inline uint64_t random_next(uint64_t *seed)
{
    uint64_t mixed = *seed += 0x9E3779B97F4A7C15U;
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9U;
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EBU;
    return mixed ^ mixed >> 31;
}

static inline size_t random_below(uint64_t *seed, size_t limit)
{
    return (size_t)(random_next(seed) % limit);
}

/* Uniform in [-1, 1). */
static inline float random_float(uint64_t *seed)
{
    return (float)(random_next(seed) >> 40) / 0x1p23F - 1;
}
