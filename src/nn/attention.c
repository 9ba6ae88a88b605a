/* Plain operators: ONNX Runtime runs them faster than its own fused attention on a CPU. */
#include "nn/attention.h"

#include <float.h>
#include <math.h>

#include "nn/layers.h"

/* The lowest finite number, not minus infinity, so that a row of nothing but padding is no NaN. */
static const float hidden_score = -FLT_MAX;

static value *hide_zeros(builder *b, value *seen)
{
    return op_with_float(b, "Mul", op_sub(b, build_float(b, 1), seen), hidden_score);
}

value *nn_mask_bias(builder *b, value *mask)
{
    return hide_zeros(b, op_cast(b, op_unsqueeze(b, mask, INTS(1, 2)), DTYPE_FLOAT32));
}

value *nn_square_mask_bias(builder *b, value *mask)
{
    value *real = op_cast(b, mask, DTYPE_FLOAT32);
    value *keys = op_unsqueeze(b, real, INTS(1, 2));
    return hide_zeros(b, op_mul(b, keys, op_unsqueeze(b, real, INTS(1, 3))));
}

/* The lower of two biases, since their sum would overflow. */
value *nn_window_bias(builder *b, value *bias, value *mask, int64_t reach)
{
    value *apart = op_unary(b, "Abs", nn_distances(b, mask));
    value *far = op_cast(b, op_binary(b, "Greater", apart, build_int(b, reach)), DTYPE_FLOAT32);
    return op_binary(b, "Min", bias, op_with_float(b, "Mul", far, hidden_score));
}

/* To [batch, heads, sequence, size]. */
static value *split_heads(builder *b, value *x, int64_t heads)
{
    value *split = op_reshape(b, x, INTS(0, 0, heads, nn_width(x) / heads));
    return op_transpose(b, split, INTS(0, 2, 1, 3));
}

/* The rows that this length needs, as [heads or 1, rows, size]. */
static value *rows_by_head(builder *b, value *table, const attention *options, int64_t size)
{
    value *rows = op_gather(b, table, options->distances.rows, 0);
    if (options->positions_unscaled)
        rows = op_with_float(b, "Mul", rows, (float)sqrt((double)size));
    return op_transpose(b, op_reshape(b, rows, INTS(0, nn_width(table) / size, size)),
                        INTS(1, 0, 2));
}

/* Each token meets every row once; each pair of tokens then picks its own along `axis`. */
static value *add_picked(builder *b, value *scores, value *met, relative_index distances, int axis)
{
    value *picked = build_op(b, "GatherElements", VALUES(met, distances.picks),
                             ATTRIBUTES(INT_ATTRIBUTE("axis", axis)));
    return op_add(b, scores, picked);
}

static value *raw_scores(builder *b, value *q, value *k, const attention *options)
{
    int64_t size = nn_width(q);
    value *keys = op_transpose(b, k, INTS(0, 1, 3, 2));
    value *scores = op_matmul(b, q, keys);
    if (options->position_keys) {
        value *rows = rows_by_head(b, options->position_keys, options, size);
        value *met = op_matmul(b, q, op_transpose(b, rows, INTS(0, 2, 1)));
        scores = add_picked(b, scores, met, options->distances, 3);
    }
    if (options->position_queries) {
        value *rows = rows_by_head(b, options->position_queries, options, size);
        scores = add_picked(b, scores, op_matmul(b, rows, keys), options->distances, 2);
    }
    return scores;
}

value *nn_attention(builder *b, scope module, value *q, value *k, value *v, attention options)
{
    b->module = module.path;
    int64_t width = nn_width(v);
    q = split_heads(b, q, options.heads);
    k = split_heads(b, k, options.heads);
    v = split_heads(b, v, options.heads);
    if (options.rotary.cosines) {
        q = nn_rotate(b, options.rotary, q);
        k = nn_rotate(b, options.rotary, k);
    }
    double summed = (double)nn_width(q) * (double)(options.terms > 0 ? options.terms : 1);
    value *scores =
        op_with_float(b, "Mul", raw_scores(b, q, k, &options), (float)(1 / sqrt(summed)));
    value *shares = op_softmax(b, options.bias ? op_add(b, scores, options.bias) : scores);
    value *mixed = op_transpose(b, op_matmul(b, shares, v), INTS(0, 2, 1, 3));
    return op_reshape(b, mixed, INTS(0, 0, width));
}
