/* Arithmetic on sizes that come from files, and small helpers for counts. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Each is false when the result does not fit in *result's type. */
#define checked_add(a, b, result) (!__builtin_add_overflow(a, b, result))
#define checked_mul(a, b, result) (!__builtin_mul_overflow(a, b, result))

static inline size_t min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t max_size(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* `step` must not be zero. */
static inline size_t round_up(size_t n, size_t step)
{
    return (n + step - 1) / step * step;
}
