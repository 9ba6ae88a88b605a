/* For frame.c, ports.c and strings.c: short words for int64 arithmetic. */
#pragma once

#include "build/ops.h"

static inline value *with_int(builder *b, const char *op, value *x, int64_t number)
{
    return op_binary(b, op, x, build_int(b, number));
}

static inline value *choose(builder *b, value *condition, value *yes, value *no)
{
    return build_op(b, "Where", VALUES(condition, yes, no), NO_ATTRIBUTES);
}

/* A scalar. */
static inline value *axis_size(builder *b, value *x, int64_t axis)
{
    value *dims = op_unary(b, "Shape", x);
    return op_gather(b, dims, build_int(b, axis), 0);
}

/* 0, 1, ... below the scalar `end`. */
static inline value *count_to(builder *b, value *end)
{
    value *zero = build_int(b, 0);
    value *one = build_int(b, 1);
    return build_op(b, "Range", VALUES(zero, end, one), NO_ATTRIBUTES);
}

static inline value *as_column(builder *b, value *x)
{
    return op_unsqueeze(b, x, INTS(-1));
}

static inline value *flattened(builder *b, value *x)
{
    return op_reshape(b, x, INTS(-1));
}

/* From sizes [n] to where each part begins, and then their end: [n + 1]. */
static inline value *starts_of(builder *b, value *sizes)
{
    value *zero = build_ints(b, INTS(0));
    return op_cumsum(b, op_concat(b, VALUES(zero, sizes), 0), 0);
}

/* The elements of a vector where `wanted` holds. */
static inline value *those_where(builder *b, value *x, value *wanted)
{
    return build_op(b, "Compress", VALUES(x, wanted), ATTRIBUTES(INT_ATTRIBUTE("axis", 0)));
}
