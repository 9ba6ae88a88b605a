#include "nn/layers.h"

int64_t nn_width(const value *x)
{
    dim last = shape_from_end(&x->shape, -1);
    return last.known ? last.size : 1;
}

value *nn_linear_maybe_bias(builder *b, scope parent, const char *name, value *x, int64_t width,
                            bool bias)
{
    scope module = scope_in(b, parent, "%s", name);
    value *product = op_matmul(b, x, weight_transposed(b, module, "weight", width, nn_width(x)));
    return bias ? op_add(b, product, weight(b, module, "bias", EXTENT(width))) : product;
}

value *nn_linear(builder *b, scope parent, const char *name, value *x, int64_t width)
{
    return nn_linear_maybe_bias(b, parent, name, x, width, true);
}

static value *mean_of_last(builder *b, value *x, int axes)
{
    for (int axis = -1; axis >= -axes; axis--)
        x = op_reduce(b, "ReduceMean", x, axis);
    return x;
}

/* In the form that ONNX Runtime fuses back into one kernel. */
static value *spelled_out_norm(builder *b, value *x, value *gain, value *bias, float epsilon)
{
    int axes = gain->shape.rank;
    value *centred = op_sub(b, x, mean_of_last(b, x, axes));
    value *variance = mean_of_last(b, op_with_float(b, "Pow", centred, 2), axes);
    value *spread = op_unary(b, "Sqrt", op_with_float(b, "Add", variance, epsilon));
    value *scaled = op_mul(b, op_div(b, centred, spread), gain);
    return bias ? op_add(b, scaled, bias) : scaled;
}

value *nn_standardize(builder *b, value *x, value *gain, value *bias, float epsilon)
{
    return (b->model->opset < 17 ? spelled_out_norm : op_layer_norm)(b, x, gain, bias, epsilon);
}

value *nn_layer_norm_maybe_bias(builder *b, scope parent, const char *name, value *x, float epsilon,
                                bool bias)
{
    scope module = scope_in(b, parent, "%s", name);
    value *gain = weight(b, module, "weight", EXTENT(nn_width(x)));
    value *offset = bias ? weight(b, module, "bias", EXTENT(nn_width(x))) : NULL;
    if (!weights_complete(b)) /* zeros for a bias would be as many as a config claims */
        return x;
    return nn_standardize(b, x, gain, offset, epsilon);
}

value *nn_layer_norm(builder *b, scope parent, const char *name, value *x, float epsilon)
{
    return nn_layer_norm_maybe_bias(b, parent, name, x, epsilon, true);
}

value *nn_sequence_conv(builder *b, scope parent, const char *name, value *x, int64_t kernel,
                        int64_t groups)
{
    scope module = scope_in(b, parent, "%s", name);
    value *taps = weight(b, module, "weight", EXTENT(nn_width(x), nn_width(x) / groups, kernel));
    value *bias = weight(b, module, "bias", EXTENT(nn_width(x)));
    value *channels = op_transpose(b, x, INTS(0, 2, 1));
    value *mixed = build_op(b, "Conv", VALUES(channels, taps, bias),
                            ATTRIBUTES(INT_ATTRIBUTE("group", groups),
                                       INTS_ATTRIBUTE("pads", INTS(kernel / 2, kernel / 2))));
    return op_transpose(b, mixed, INTS(0, 2, 1));
}

value *nn_embedding(builder *b, scope parent, const char *name, value *ids, int64_t rows,
                    int64_t width)
{
    scope module = scope_in(b, parent, "%s", name);
    return op_gather(b, weight(b, module, "weight", EXTENT(rows, width)), ids, 0);
}

value *nn_first_token(builder *b, value *x)
{
    b->model->facts.reads_first_token = true;
    return op_squeeze(b, op_slice(b, x, 1, 0, 1), 1);
}
