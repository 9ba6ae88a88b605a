#include "build/ops.h"

#include "base/text.h"

value *op_unary(builder *b, const char *op, value *x)
{
    return build_op(b, op, VALUES(x), NO_ATTRIBUTES);
}

value *op_binary(builder *b, const char *op, value *x, value *y)
{
    return build_op(b, op, VALUES(x, y), NO_ATTRIBUTES);
}

value *op_add(builder *b, value *x, value *y)
{
    return op_binary(b, "Add", x, y);
}

value *op_sub(builder *b, value *x, value *y)
{
    return op_binary(b, "Sub", x, y);
}

value *op_mul(builder *b, value *x, value *y)
{
    return op_binary(b, "Mul", x, y);
}

value *op_div(builder *b, value *x, value *y)
{
    return op_binary(b, "Div", x, y);
}

value *op_matmul(builder *b, value *x, value *y)
{
    return op_binary(b, "MatMul", x, y);
}

value *op_with_float(builder *b, const char *op, value *x, float number)
{
    return op_binary(b, op, x, build_float(b, number));
}

value *op_cast(builder *b, value *x, dtype type)
{
    return build_op(b, "Cast", VALUES(x), ATTRIBUTES(INT_ATTRIBUTE("to", type)));
}

value *op_softmax(builder *b, value *x)
{
    return build_op(b, "Softmax", VALUES(x), ATTRIBUTES(INT_ATTRIBUTE("axis", -1)));
}

value *op_cumsum(builder *b, value *x, int64_t axis)
{
    return op_binary(b, "CumSum", x, build_int(b, axis));
}

value *op_reduce(builder *b, const char *op, value *x, int64_t axis)
{
    if (b->model->opset >= 18 || text_equal(op, "ReduceSum"))
        return op_binary(b, op, x, build_ints(b, INTS(axis)));
    return build_op(b, op, VALUES(x), ATTRIBUTES(INTS_ATTRIBUTE("axes", INTS(axis))));
}

static value *zeros_like(builder *b, const tensor *like)
{
    void *items = arena_alloc(b->model->memory, tensor_count(like), dtype_size(like->type));
    return build_constant(
        b, "zeros",
        items ? tensor_from_bytes(b->model->memory, like->type, like->size, items, b->err)
              : no_memory(b->err));
}

value *op_layer_norm(builder *b, value *x, value *gain, value *bias, float epsilon)
{
    /* ONNX Runtime 1.16 crashes while it loads a norm that has several readers and no bias. */
    if (!bias && gain->constant)
        bias = zeros_like(b, gain->constant);
    if (!bias) /* the builder has failed */
        return gain;
    return build_op(
        b, "LayerNormalization", VALUES(x, gain, bias),
        ATTRIBUTES(INT_ATTRIBUTE("axis", -gain->shape.rank), FLOAT_ATTRIBUTE("epsilon", epsilon)));
}

value *op_reshape(builder *b, value *x, int_list dims)
{
    return op_binary(b, "Reshape", x, build_ints(b, dims));
}

value *op_transpose(builder *b, value *x, int_list order)
{
    return build_op(b, "Transpose", VALUES(x), ATTRIBUTES(INTS_ATTRIBUTE("perm", order)));
}

value *op_unsqueeze(builder *b, value *x, int_list axes)
{
    return op_binary(b, "Unsqueeze", x, build_ints(b, axes));
}

value *op_squeeze(builder *b, value *x, int64_t axis)
{
    return op_binary(b, "Squeeze", x, build_ints(b, INTS(axis)));
}

value *op_gather(builder *b, value *data, value *indices, int64_t axis)
{
    return build_op(b, "Gather", VALUES(data, indices), ATTRIBUTES(INT_ATTRIBUTE("axis", axis)));
}

value *op_slice(builder *b, value *x, int64_t axis, int64_t start, int64_t end)
{
    value *starts = build_ints(b, INTS(start));
    value *ends = build_ints(b, INTS(end));
    value *axes = build_ints(b, INTS(axis));
    return build_op(b, "Slice", VALUES(x, starts, ends, axes), NO_ATTRIBUTES);
}

value *op_concat(builder *b, value_list parts, int64_t axis)
{
    if (parts.count == 1)
        return parts.items[0];
    return build_op(b, "Concat", parts, ATTRIBUTES(INT_ATTRIBUTE("axis", axis)));
}

void op_split(builder *b, value *x, int_list sizes, value **parts)
{
    value *listed = build_ints(b, sizes);
    const node *n = build_node(b, "Split", VALUES(x, listed), ATTRIBUTES(INT_ATTRIBUTE("axis", -1)),
                               sizes.count);
    for (size_t i = 0; i < sizes.count; i++)
        parts[i] = n ? n->outputs[i] : &b->poison;
}

value *op_size(builder *b, value *x, int64_t axis)
{
    value *dims = op_unary(b, "Shape", x);
    return op_gather(b, dims, build_int(b, axis), 0);
}

value *op_indices(builder *b, value *x, int64_t axis)
{
    value *size = op_size(b, x, axis);
    value *zero = build_int(b, 0);
    value *one = build_int(b, 1);
    return build_op(b, "Range", VALUES(zero, size, one), NO_ATTRIBUTES);
}

value *op_assume(builder *b, value *x, int axis, dim size)
{
    if (!failed(b->err) && axis < x->shape.rank)
        x->shape.dims[axis] = size;
    return x;
}

value *op_shift(builder *b, value *x, int64_t offset)
{
    int64_t before = offset < 0 ? -offset : 0;
    int64_t after = offset > 0 ? offset : 0;
    value *padded = op_binary(b, "Pad", x, build_ints(b, INTS(0, before, 0, 0, after, 0)));
    value *shifted = op_slice(b, padded, 1, after, before > 0 ? -before : INT64_MAX);
    return op_assume(b, shifted, 1, x->shape.dims[1]);
}
