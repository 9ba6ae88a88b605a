/* Shape rules of the operators that compute. */
#include "base/checked.h"
#include "ops/rules.h"

bool rule_same(node *n)
{
    n->outputs[0]->shape = node_input(n, 0)->shape;
    return true;
}

/* Whether the inputs from `first` on have one type, as far as is known. */
static bool types_agree(const node *n, size_t first)
{
    dtype type = node_input(n, first)->type;
    for (size_t i = first; type != DTYPE_UNKNOWN && i < n->input_count; i++) {
        const value *v = node_input(n, i);
        if (v && v->type != DTYPE_UNKNOWN && v->type != type)
            return false;
    }
    return true;
}

bool rule_broadcast(node *n)
{
    shape *out = &n->outputs[0]->shape;
    *out = node_input(n, 0)->shape;
    for (size_t i = 1; i < n->input_count; i++) {
        if (!node_input(n, i) || !shape_broadcast(out, &node_input(n, i)->shape))
            return false;
    }
    return node_is(n, "Pow") || types_agree(n, node_is(n, "Where") ? 1 : 0);
}

bool rule_compare(node *n)
{
    n->outputs[0]->type = DTYPE_BOOL;
    return rule_broadcast(n);
}

bool rule_where(node *n)
{
    n->outputs[0]->type = node_input(n, 1)->type;
    return rule_broadcast(n);
}

bool rule_cast(node *n)
{
    n->outputs[0]->type = (dtype)node_int(n, "to", DTYPE_UNKNOWN);
    return rule_same(n);
}

bool rule_quantize(node *n)
{
    const value *zero_point = node_input(n, 2);
    n->outputs[0]->type =
        zero_point ? zero_point->type : (dtype)node_int(n, "output_dtype", DTYPE_UINT8);
    return rule_same(n);
}

bool rule_matmul(node *n)
{
    shape left = node_input(n, 0)->shape;
    shape right = node_input(n, 1)->shape;
    if (node_is(n, "MatMul") && !types_agree(n, 0))
        return false;
    if (left.rank < 2 || right.rank < 2)
        return true;
    dim inner = shape_from_end(&left, -1);
    dim other_inner = shape_from_end(&right, -2);
    if (inner.known && other_inner.known && inner.size != other_inner.size)
        return false;
    left.dims[left.rank - 1] = dim_number(1);
    right.dims[right.rank - 2] = dim_number(1);
    n->outputs[0]->shape = left;
    return shape_broadcast(&n->outputs[0]->shape, &right);
}

bool rule_matmul_integer(node *n)
{
    n->outputs[0]->type = DTYPE_INT32;
    return rule_matmul(n);
}

bool rule_reduce(node *n)
{
    const shape *in = &node_input(n, 0)->shape;
    extent axes;
    if (!node_numbers(n, 1, "axes", &axes))
        return true;
    bool all = axes.rank == 0 && !node_int(n, "noop_with_empty_axes", 0);
    bool reduced[MAX_RANK] = {0};
    for (int i = 0, axis = 0; i < axes.rank; i++) {
        if (!axis_resolve(axes.dims[i], in->rank, &axis))
            return false;
        reduced[axis] = true;
    }
    shape out = {0};
    for (int i = 0; i < in->rank; i++) {
        if (!all && !reduced[i])
            out.dims[out.rank++] = in->dims[i];
        else if (node_int(n, "keepdims", 1))
            out.dims[out.rank++] = dim_number(1);
    }
    n->outputs[0]->shape = out;
    return true;
}

/* A length is known only where the padding keeps it as it is. */
bool rule_conv(node *n)
{
    shape out = node_input(n, 0)->shape;
    const shape *kernel = &node_input(n, 1)->shape;
    if (kernel->rank != out.rank || out.rank < 3)
        return kernel->rank == RANK_UNKNOWN;
    int axes = out.rank - 2;
    extent pads;
    bool plain = node_numbers(n, 3, "pads", &pads) && pads.rank == 2 * axes &&
                 !node_attribute(n, "strides", ATTRIBUTE_INTS) &&
                 !node_attribute(n, "dilations", ATTRIBUTE_INTS);
    out.dims[1] = kernel->dims[0];
    for (int i = 0; i < axes; i++) {
        int64_t padding = 0;
        if (!plain || !checked_add(pads.dims[i], pads.dims[axes + i], &padding) ||
            !kernel->dims[2 + i].known || kernel->dims[2 + i].size - 1 != padding)
            out.dims[2 + i] = DIM_UNKNOWN;
    }
    n->outputs[0]->shape = out;
    return true;
}
