/* Plain operators: ONNX Runtime runs them faster than its own fused attention on a CPU. */
#include "nn/attention.h"

#include <float.h>
#include <math.h>

#include "nn/layers.h"

/* The lowest finite number, not minus infinity, so that a row of nothing but padding is no NaN. */
value *nn_mask_bias(builder *b, value *mask)
{
    value *real = op_cast(b, op_unsqueeze(b, mask, INTS(1, 2)), DTYPE_FLOAT32);
    return op_with_float(b, "Mul", op_sub(b, build_float(b, 1), real), -FLT_MAX);
}

/* To [batch, heads, sequence, size]. */
static value *split_heads(builder *b, value *x, int64_t heads)
{
    value *split = op_reshape(b, x, INTS(0, 0, heads, nn_width(x) / heads));
    return op_transpose(b, split, INTS(0, 2, 1, 3));
}

value *nn_attention(builder *b, scope module, value *q, value *k, value *v, attention options)
{
    b->module = module.path;
    int64_t width = nn_width(v);
    q = split_heads(b, q, options.heads);
    k = split_heads(b, k, options.heads);
    v = split_heads(b, v, options.heads);

    value *scores = op_matmul(b, q, op_transpose(b, k, INTS(0, 1, 3, 2)));
    scores = op_with_float(b, "Mul", scores, (float)(1 / sqrt((double)nn_width(q))));
    value *shares = op_softmax(b, op_add(b, scores, options.bias));
    value *mixed = op_transpose(b, op_matmul(b, shares, v), INTS(0, 2, 1, 3));
    return op_reshape(b, mixed, INTS(0, 0, width));
}
