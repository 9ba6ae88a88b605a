/* Shape rules of the operators that work element by element, and of reductions. */
#include "ops/rules.h"

bool rule_same(const inference *r)
{
    return set_shape(r, 0, *input_shape(r, 0));
}

bool rule_all_same(const inference *r)
{
    for (size_t i = 0; i < r->node->output_count; i++)
        set_shape(r, i, *input_shape(r, 0));
    return true;
}

/* The type that the inputs from `first` on must share; false if they do not. */
static bool common_type(const inference *r, size_t first, dtype *type)
{
    *type = DTYPE_UNKNOWN;
    for (size_t i = first; i < r->node->input_count; i++) {
        if (*type == DTYPE_UNKNOWN)
            *type = input_type(r, i);
        if (input_type(r, i) != DTYPE_UNKNOWN && input_type(r, i) != *type)
            return false;
    }
    return true;
}

bool rule_power(const inference *r)
{
    shape out = *input_shape(r, 0);
    /* Before opset 7, only the second input was broadcast, and along an axis of its choice. */
    for (size_t i = 1; r->opset >= 7 && i < r->node->input_count; i++) {
        if (!node_input(r->node, i) || !shape_broadcast(r->symbols, &out, input_shape(r, i)))
            return false;
    }
    return set_shape(r, 0, out);
}

static bool broadcast_typed(const inference *r, size_t first)
{
    dtype type = DTYPE_UNKNOWN;
    bool agree = common_type(r, first, &type);
    set_type(r, 0, type);
    return agree && rule_power(r);
}

bool rule_broadcast(const inference *r)
{
    return broadcast_typed(r, 0);
}

bool rule_where(const inference *r)
{
    return broadcast_typed(r, 1);
}

bool rule_compare(const inference *r)
{
    dtype type = DTYPE_UNKNOWN;
    return common_type(r, 0, &type) && rule_power(r);
}

bool rule_cast(const inference *r)
{
    set_type(r, 0, (dtype)node_int(r->node, "to", DTYPE_UNKNOWN));
    return rule_same(r);
}

bool rule_quantize(const inference *r)
{
    dtype asked = (dtype)node_int(r->node, "output_dtype", DTYPE_UNKNOWN);
    if (node_input(r->node, 2))
        set_type(r, 0, input_type(r, 2));
    else
        set_type(r, 0, asked != DTYPE_UNKNOWN ? asked : DTYPE_UINT8);
    return rule_same(r);
}

bool rule_dequantize(const inference *r)
{
    dtype asked = (dtype)node_int(r->node, "output_dtype", DTYPE_UNKNOWN);
    set_type(r, 0, asked != DTYPE_UNKNOWN ? asked : input_type(r, 1));
    return rule_same(r);
}

bool rule_dynamic_quantize(const inference *r)
{
    set_shape(r, 1, (shape){0});
    set_shape(r, 2, (shape){0});
    return rule_same(r);
}

/* Before opset 10, runtimes differ on the mask. */
bool rule_dropout(const inference *r)
{
    if (r->opset < 10)
        return rule_same(r);
    set_type(r, 1, DTYPE_BOOL);
    return rule_all_same(r);
}

static bool reduce(const inference *r, extent axes, bool all)
{
    const shape *in = input_shape(r, 0);
    bool keeps = node_int(r->node, "keepdims", 1);
    if (in->rank == RANK_UNKNOWN)
        return set_shape(r, 0, all && !keeps ? (shape){0} : SHAPE_UNKNOWN);
    bool reduced[MAX_RANK] = {0};
    for (int i = 0, axis = 0; i < axes.rank; i++) {
        if (!axis_resolve(axes.dims[i], in->rank, &axis))
            return false;
        reduced[axis] = true;
    }
    shape out = {0};
    for (int i = 0; i < in->rank; i++) {
        if (!all && !reduced[i])
            shape_append(&out, in->dims[i]);
        else if (keeps)
            shape_append(&out, dim_number(1));
    }
    return set_shape(r, 0, out);
}

bool rule_reduce(const inference *r)
{
    extent axes;
    if (node_numbers(r->node, 1, "axes", &axes))
        return reduce(r, axes, axes.rank == 0 && !node_int(r->node, "noop_with_empty_axes", 0));
    int rank = input_shape(r, 0)->rank;
    if (node_int(r->node, "keepdims", 1))
        return set_shape(r, 0, shape_of_rank(rank));
    /* Of several axes, two may be the same. */
    return node_list(r->node, 1, "axes").count != 1 || set_shape(r, 0, shape_of_rank(rank - 1));
}

bool rule_arg_reduce(const inference *r)
{
    return reduce(r, EXTENT(node_int(r->node, "axis", 0)), false);
}

bool rule_determinant(const inference *r)
{
    shape out = *input_shape(r, 0);
    out.rank -= 2;
    return out.rank >= 0 && set_shape(r, 0, out);
}
