#include "nn/pooling.h"

#include "build/ops.h"

/* `shares` is float32 [batch, sequence]. One product is faster than a mask and a sum. */
static value *blend(builder *b, value *x, value *shares)
{
    return op_squeeze(b, op_matmul(b, op_unsqueeze(b, shares, INTS(1)), x), 1);
}

static value *total(builder *b, value *shares)
{
    return op_with_float(b, "Max", op_reduce(b, "ReduceSum", shares, 1), 1e-9F);
}

/* The real token that is number `place` of its row, counting from 1. */
static value *pick(builder *b, value *x, value *mask, value *place)
{
    value *there = op_binary(b, "Equal", op_cumsum(b, mask, 1), place);
    value *chosen = op_mul(b, mask, op_cast(b, there, DTYPE_INT64));
    return blend(b, x, op_cast(b, chosen, DTYPE_FLOAT32));
}

value *nn_pool_first(builder *b, value *x, value *mask)
{
    return pick(b, x, mask, build_int(b, 1));
}

value *nn_pool_last(builder *b, value *x, value *mask)
{
    return pick(b, x, mask, op_reduce(b, "ReduceSum", mask, 1));
}

value *nn_pool_max(builder *b, value *x, value *mask)
{
    value *real = op_cast(b, op_unsqueeze(b, mask, INTS(2)), DTYPE_BOOL);
    value *low = build_float(b, -1e9F);
    value *masked = build_op(b, "Where", VALUES(real, x, low), NO_ATTRIBUTES);
    return op_squeeze(b, op_reduce(b, "ReduceMax", masked, 1), 1);
}

value *nn_pool_mean(builder *b, value *x, value *mask)
{
    value *real = op_cast(b, mask, DTYPE_FLOAT32);
    return blend(b, x, op_div(b, real, total(b, real)));
}

value *nn_pool_mean_sqrt(builder *b, value *x, value *mask)
{
    value *real = op_cast(b, mask, DTYPE_FLOAT32);
    return blend(b, x, op_div(b, real, op_unary(b, "Sqrt", total(b, real))));
}

value *nn_pool_weighted_mean(builder *b, value *x, value *mask)
{
    value *indices = op_indices(b, mask, 1);
    value *places = op_add(b, indices, build_int(b, 1));
    return nn_pool_mean(b, x, op_mul(b, mask, places));
}

value *nn_normalize(builder *b, value *x)
{
    return op_div(b, x, op_with_float(b, "Max", op_reduce(b, "ReduceL2", x, -1), 1e-12F));
}
