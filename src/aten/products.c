/* Matrix products, and attention. A constant's transposition is folded later. */
#include <math.h>

#include "aten/operators.h"

static value *linear(builder *b, call *c)
{
    value *x = arg_roomy(c, 0);
    value *weights = arg_roomy(c, 1);
    weights = weights->shape.rank == 2 ? op_transpose(b, weights, INTS(1, 0)) : weights;
    value *product = op_matmul(b, x, weights);
    value *bias = arg_optional(c, "bias", x->type);
    return bias ? op_add(b, product, bias) : product;
}

static value *product_from(builder *b, call *c, size_t first)
{
    value *x = arg_roomy(c, first);
    return op_matmul(b, x, arg_roomy(c, first + 1));
}

static value *matmul(builder *b, call *c)
{
    return product_from(b, c, 0);
}

/* With a beta of 0 the term is not read, and is often left uninitialised. */
static value *add_matmul(builder *b, call *c)
{
    double alpha = arg_number(c, "alpha", 1);
    double beta = arg_number(c, "beta", 1);
    value *term = arg_roomy(c, 0);
    value *product = product_from(b, c, 1);
    product = alpha == 1 ? product : with_number(b, "Mul", product, alpha);
    if (beta == 0)
        return product;
    return op_add(b, product, beta == 1 ? term : with_number(b, "Mul", term, beta));
}

static value *outer(builder *b, call *c)
{
    value *column = op_unsqueeze(b, arg_roomy(c, 0), INTS(1));
    return op_mul(b, column, arg_roomy(c, 1));
}

static value *einsum(builder *b, call *c)
{
    arg(c, "path"); /* only the order of work */
    char *equation = arena_strdup(b->model->memory, arg_string(c, "equation", ""));
    if (!equation)
        return no_memory(b->err);
    char *end = equation;
    for (const char *at = equation; *at; at++) {
        if (*at != ' ')
            *end++ = *at;
    }
    *end = '\0';
    return build_op(b, "Einsum", arg_values(c, "tensors", roomy(c->type)),
                    ATTRIBUTES({"equation", ATTRIBUTE_STRING, .string = equation}));
}

/* Grouped-query attention has fewer heads of keys and values than of queries. */
static value *heads_for(builder *b, call *c, const char *name, value *queries)
{
    value *x = arg_as(c, arg(c, name), c->type);
    int axis = c->shape.rank - 3;
    if (!arg_bool(c, "enable_gqa", false) || axis < 0)
        return x;
    value *wanted = op_size(b, queries, axis);
    return emit_repeat_each(b, x, axis, op_div(b, wanted, op_size(b, x, axis)));
}

static value *causal_mask(builder *b, value *queries, value *keys)
{
    value *rows = emit_range(b, op_size(b, queries, -2));
    rows = op_unsqueeze(b, rows, INTS(1));
    return op_binary(b, "GreaterOrEqual", rows, emit_range(b, op_size(b, keys, -2)));
}

static value *bias_of(builder *b, value *seen, dtype type)
{
    value *zero = emit_number(b, type, 0);
    return emit_where(b, seen, zero, emit_number(b, type, -INFINITY));
}

static value *scaled_scores(builder *b, call *c, value *queries, value *keys)
{
    value *turned =
        emit_swap(b, keys, keys->shape.rank, keys->shape.rank - 2, keys->shape.rank - 1);
    value *scores = op_matmul(b, queries, turned);
    value *scale = arg_optional(c, "scale", c->type);
    dim width = shape_from_end(&queries->shape, -1);
    if (scale)
        return op_mul(b, scores, scale);
    if (width.known)
        return with_number(b, "Mul", scores, 1 / sqrt((double)width.size));
    return op_div(b, scores, op_unary(b, "Sqrt", op_cast(b, op_size(b, queries, -1), c->type)));
}

/* PyTorch gives zeros to a query that sees no key. With a mask of booleans, such a query sees them
 * all here and its result is cleared, which is cheaper than looking for NaN in every share. */
static value *attend_where(builder *b, value *scores, value *values, value *seen)
{
    value *counted = emit_reduce(b, "ReduceMax", op_cast(b, seen, scores->type), INTS(-1), true);
    value *blind = with_number(b, "Equal", counted, 0);
    value *bias = bias_of(b, op_binary(b, "Or", seen, blind), scores->type);
    return op_mul(b, op_matmul(b, op_softmax(b, op_add(b, scores, bias)), values), counted);
}

static value *attention(builder *b, call *c)
{
    if (arg_number(c, "dropout_p", 0) > 0)
        return call_refuse(c, "in training mode");
    value *queries = arg_as(c, arg(c, "query"), c->type);
    value *keys = heads_for(b, c, "key", queries);
    value *values = heads_for(b, c, "value", queries);
    value *scores = scaled_scores(b, c, queries, keys);
    if (arg_bool(c, "is_causal", false))
        scores = op_add(b, scores, bias_of(b, causal_mask(b, queries, keys), c->type));
    value *mask = arg_is_given(c, "attn_mask") ? arg_tensor(c, "attn_mask") : NULL;
    if (!mask)
        return op_matmul(b, op_softmax(b, scores), values);
    if (mask->type == DTYPE_BOOL)
        return attend_where(b, scores, values, mask);
    value *shares = op_softmax(b, op_add(b, scores, emit_cast(b, mask, c->type)));
    return op_matmul(b, emit_zero_for_nan(b, shares), values);
}

const aten_operator aten_products[] = {
    {"linear", linear},
    {"matmul mm bmm mv dot", matmul},
    {"addmm baddbmm", add_matmul},
    {"outer", outer},
    {"einsum", einsum, NULL, SHARES_IRREVERSIBLY},
    {"scaled_dot_product_attention", attention},
    {0},
};
