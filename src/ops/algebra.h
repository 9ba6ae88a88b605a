/* For this folder only: arithmetic on dimensions. An unknown operand, or an overflow, gives an
 * unknown result. */
#pragma once

#include "ops/symbols.h"

dim dim_add(symbols *s, dim a, dim b);
dim dim_subtract(symbols *s, dim a, dim b);
dim dim_multiply(symbols *s, dim a, dim b);
dim dim_min(symbols *s, dim a, dim b);
dim dim_max(symbols *s, dim a, dim b);

dim dim_plus(symbols *s, dim a, int64_t number);
dim dim_times(symbols *s, dim a, int64_t number);

/* Rounded down, and up. Unknown unless the divisor is positive. */
dim dim_floor(symbols *s, dim a, int64_t divisor);
dim dim_ceil(symbols *s, dim a, int64_t divisor);

/* Rounded towards zero, as Div does. */
dim dim_divide(symbols *s, dim a, dim b);

/* The length of an axis that is some function, of which nothing more is known, of the operands. */
dim dim_function(symbols *s, const char *function, const dim *operands, int count);

/* Of the axes from `start` to before `end`. */
dim shape_product(symbols *s, const shape *of, int start, int end);

/* Each is true only if that is certain. */
bool dim_is_natural(dim d); /* at least 0 */
bool dim_at_least(symbols *s, dim a, dim b);
bool dim_differs(symbols *s, dim a, dim b);

/* Of two dimensions that must be equal for a node to run, the one that says more. */
dim dim_merge(dim a, dim b);

/* False if they cannot be broadcast. */
bool dim_broadcast(symbols *s, dim *into, dim other);
bool shape_broadcast(symbols *s, shape *into, const shape *other);
