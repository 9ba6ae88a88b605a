/* What the framing needs beyond vectors.h. */
#pragma once

#include "textio/vectors.h"

/* A scalar. */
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
