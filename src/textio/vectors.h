/* Steps on vectors, which are int64 unless they are called flags, which are bool. All take empty
 * ones. */
#pragma once

#include "build/loop.h"
#include "build/ops.h"

/* x <op> number, as in vec_with(b, "Less", x, 128). */
value *vec_with(builder *b, const char *op, value *x, int64_t number);

value *vec_where(builder *b, value *flags, value *yes, value *no);

/* 0 and 1, from flags or from a narrower type. */
value *vec_wide(builder *b, value *x);

value *vec_count(builder *b, value *x);     /* its length, as a scalar */
value *vec_range(builder *b, value *count); /* 0, 1, ... below a scalar */
value *vec_places(builder *b, value *x);    /* 0, 1, ... below its length */

/* As long as `like`. */
value *vec_filled(builder *b, value *like, int64_t number);

/* x[places], of any type. */
value *vec_take(builder *b, value *x, value *places);

/* A copy of x with x[places] = items. Equal places must get equal items. */
value *vec_put(builder *b, value *x, value *places, value *items);

/* The places of the flags that are set. */
value *vec_find(builder *b, value *flags);

/* Whether any flag is set, as a scalar. */
value *vec_any(builder *b, value *flags);

/* x[i + offset] at each i, and `fill` where there is none. Also for flags. */
value *vec_shift(builder *b, value *x, int64_t offset, int64_t fill);

value *vec_append(builder *b, value *x, value *scalar);

/* The sum of the items up to each, with it or without it. Also for flags. */
value *vec_sums(builder *b, value *x);
value *vec_sums_before(builder *b, value *x);

/* For counts {2, 0, 1}, the owners are {0, 0, 2} and the ranks {0, 1, 0}. */
typedef struct repeats {
    value *owners, *ranks;
} repeats;
repeats vec_repeat(builder *b, value *counts);

/* Flags for the places that are reached by stepping from i to next[i], beginning at each of the
 * flags `starts`. A chain ends where next[i] is the length; it must end, and meet no other. The
 * rounds are the logarithm of the longest chain. */
value *vec_follow(builder *b, value *next, value *starts);

/* A constant in the narrowest type that holds its items. One with this name is made only once. */
value *vec_table(builder *b, const char *name, const int32_t *items, size_t count);
size_t vec_table_bytes(const int32_t *items, size_t count);

/* table[places], as int64. */
value *vec_look_up(builder *b, value *table, value *places);
