#include "nn/layers.h"

int64_t nn_width(const value *x)
{
    dim last = shape_from_end(&x->shape, -1);
    return last.known ? last.size : 1;
}

value *nn_linear_no_bias(builder *b, scope parent, const char *name, value *x, int64_t width)
{
    scope module = scope_in(b, parent, "%s", name);
    return op_matmul(b, x, weight_transposed(b, module, "weight", width, nn_width(x)));
}

value *nn_linear(builder *b, scope parent, const char *name, value *x, int64_t width)
{
    value *product = nn_linear_no_bias(b, parent, name, x, width);
    scope module = scope_in(b, parent, "%s", name);
    return op_add(b, product, weight(b, module, "bias", EXTENT(width)));
}

/* In the form that ONNX Runtime fuses back into one kernel. */
static value *spelled_out_norm(builder *b, value *x, value *gain, value *bias, float epsilon)
{
    value *centred = op_sub(b, x, op_reduce(b, "ReduceMean", x, -1));
    value *variance = op_reduce(b, "ReduceMean", op_with_float(b, "Pow", centred, 2), -1);
    value *spread = op_unary(b, "Sqrt", op_with_float(b, "Add", variance, epsilon));
    return op_add(b, op_mul(b, op_div(b, centred, spread), gain), bias);
}

value *nn_layer_norm(builder *b, scope parent, const char *name, value *x, float epsilon)
{
    scope module = scope_in(b, parent, "%s", name);
    value *gain = weight(b, module, "weight", EXTENT(nn_width(x)));
    value *bias = weight(b, module, "bias", EXTENT(nn_width(x)));
    if (b->model->opset < 17)
        return spelled_out_norm(b, x, gain, bias, epsilon);
    return build_op(b, "LayerNormalization", VALUES(x, gain, bias),
                    ATTRIBUTES(INT_ATTRIBUTE("axis", -1), FLOAT_ATTRIBUTE("epsilon", epsilon)));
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
