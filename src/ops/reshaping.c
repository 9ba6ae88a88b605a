/* Shape rules of the operators that rearrange axes. */
#include "ops/rules.h"

/* What -1 stands for: the input's dimensions, less those that the output repeats. */
static dim left_over(symbols *s, shape in, shape out, int free_axis)
{
    out.dims[free_axis] = dim_number(1);
    for (int i = 0; i < out.rank; i++) {
        for (int k = 0; k < in.rank; k++) {
            if (dim_same(in.dims[k], out.dims[i]) && !dim_is(out.dims[i], 0))
                in.dims[k] = out.dims[i] = dim_number(1);
        }
    }
    dim whole = shape_product(s, &in, 0, in.rank);
    dim divisor = shape_product(s, &out, 0, out.rank);
    if (whole.known && divisor.known && (divisor.size <= 0 || whole.size % divisor.size != 0))
        return DIM_UNKNOWN;
    return dim_divide(s, whole, divisor);
}

/* A symbol in the target is taken at its word; see docs/shapes.md for the case that it is 0. */
bool rule_reshape(const inference *r)
{
    const shape *in = input_shape(r, 0);
    dim_list target = node_list(r->node, 1, "shape");
    shape out = shape_of_list(&target);
    int free_axis = -1;
    int open_axes = 0;
    for (int i = 0; i < out.rank; i++) {
        if (dim_is(out.dims[i], 0) && !node_int(r->node, "allowzero", 0)) {
            if (in->rank != RANK_UNKNOWN && i >= in->rank)
                return false;
            out.dims[i] = input_dim(r, 0, i);
        } else if (!dim_is_natural(out.dims[i])) {
            /* Whatever it holds, the other axes decide its size. */
            out.dims[i] = DIM_UNKNOWN;
            free_axis = i;
            open_axes++;
        }
    }
    bool is_free = open_axes == 1 && dim_is(target.items[free_axis], -1);
    bool others_fixed = open_axes == 1;
    for (int i = 0; i < out.rank; i++)
        others_fixed &= i == free_axis || (out.dims[i].known && out.dims[i].size > 0);
    if (is_free || others_fixed)
        out.dims[free_axis] = left_over(r->symbols, *in, out, free_axis);
    return set_shape(r, 0, out);
}

bool rule_flatten(const inference *r)
{
    const shape *in = input_shape(r, 0);
    int64_t axis = node_int(r->node, "axis", 1);
    if (in->rank == RANK_UNKNOWN)
        return set_shape(r, 0, shape_of_rank(2));
    if (axis < -in->rank || axis > in->rank)
        return false;
    int cut = (int)(axis < 0 ? axis + in->rank : axis);
    dim rows = shape_product(r->symbols, in, 0, cut);
    return set_shape(r, 0, (shape){2, {rows, shape_product(r->symbols, in, cut, in->rank)}});
}

bool rule_transpose(const inference *r)
{
    const shape *in = input_shape(r, 0);
    dim_list order = attribute_list_of(r->node, "perm");
    if (in->rank == RANK_UNKNOWN)
        return order.count == 0 || set_shape(r, 0, shape_of_rank(order.count));
    if (order.count != 0 && order.count != in->rank)
        return false;
    shape out = {.rank = in->rank};
    for (int i = 0, axis = 0; i < out.rank; i++) {
        if (!axis_resolve(order.count > 0 ? order.items[i].size : -1 - i, in->rank, &axis))
            return false;
        out.dims[i] = in->dims[axis];
    }
    return set_shape(r, 0, out);
}

bool rule_unsqueeze(const inference *r)
{
    const shape *in = input_shape(r, 0);
    int count = node_list(r->node, 1, "axes").count;
    shape out = count == COUNT_UNKNOWN ? SHAPE_UNKNOWN : shape_of_rank(in->rank + count);
    extent axes;
    if (out.rank == RANK_UNKNOWN || !node_numbers(r->node, 1, "axes", &axes))
        return set_shape(r, 0, out);
    bool added[MAX_RANK] = {0};
    for (int i = 0, axis = 0; i < axes.rank; i++) {
        if (!axis_resolve(axes.dims[i], out.rank, &axis) || added[axis])
            return false;
        added[axis] = true;
    }
    for (int i = 0, next = 0; i < out.rank; i++)
        out.dims[i] = added[i] ? dim_number(1) : in->dims[next++];
    return set_shape(r, 0, out);
}

/* Without axes, whether a symbolic one goes is decided at run time. */
static bool squeeze_all(const inference *r)
{
    const shape *in = input_shape(r, 0);
    shape out = {0};
    for (int i = 0; i < in->rank; i++) {
        if (dim_differs(r->symbols, in->dims[i], dim_number(1)))
            shape_append(&out, in->dims[i]);
        else if (!in->dims[i].known)
            return true;
    }
    return set_shape(r, 0, out);
}

bool rule_squeeze(const inference *r)
{
    const shape *in = input_shape(r, 0);
    if (!node_input(r->node, 1) && !node_attribute(r->node, "axes", ATTRIBUTE_INTS))
        return squeeze_all(r);
    extent axes;
    if (!node_numbers(r->node, 1, "axes", &axes))
        return node_list(r->node, 1, "axes").count != 1 ||
               set_shape(r, 0, shape_of_rank(in->rank - 1));
    if (axes.rank == 0) /* runtimes differ on an empty list */
        return true;
    bool dropped[MAX_RANK] = {0};
    for (int i = 0, axis = 0; i < axes.rank; i++) {
        if (!axis_resolve(axes.dims[i], in->rank, &axis))
            return false;
        dropped[axis] = true;
    }
    shape out = {0};
    for (int i = 0; i < in->rank; i++) {
        if (!dropped[i])
            shape_append(&out, in->dims[i]);
    }
    return set_shape(r, 0, out);
}

bool rule_expand(const inference *r)
{
    dim_list target = node_list(r->node, 1, NULL);
    shape out = shape_of_list(&target);
    for (int i = 0; i < out.rank; i++) {
        if (!dim_is_natural(out.dims[i]))
            out.dims[i] = DIM_UNKNOWN;
    }
    return shape_broadcast(r->symbols, &out, input_shape(r, 0)) && set_shape(r, 0, out);
}

bool rule_tile(const inference *r)
{
    dim_list repeats = r->opset >= 6 ? node_list(r->node, 1, NULL) : (dim_list){COUNT_UNKNOWN};
    int rank = input_shape(r, 0)->rank;
    shape out = shape_of_rank(rank != RANK_UNKNOWN ? rank : repeats.count);
    for (int i = 0; i < out.rank; i++)
        out.dims[i] = dim_multiply(r->symbols, input_dim(r, 0, i), repeats.items[i]);
    return set_shape(r, 0, out);
}

bool rule_depth_to_space(const inference *r)
{
    symbols *s = r->symbols;
    int64_t block = node_int(r->node, "blocksize", 0);
    shape out = {4, {input_dim(r, 0, 0)}};
    out.dims[1] = dim_floor(s, dim_floor(s, input_dim(r, 0, 1), block), block);
    for (int i = 2; i < 4; i++)
        out.dims[i] = dim_times(s, input_dim(r, 0, i), block);
    return set_shape(r, 0, out);
}

bool rule_space_to_depth(const inference *r)
{
    symbols *s = r->symbols;
    int64_t block = node_int(r->node, "blocksize", 0);
    shape out = {4, {input_dim(r, 0, 0)}};
    out.dims[1] = dim_times(s, dim_times(s, input_dim(r, 0, 1), block), block);
    for (int i = 2; i < 4; i++)
        out.dims[i] = dim_floor(s, input_dim(r, 0, i), block);
    return set_shape(r, 0, out);
}

bool rule_shape(const inference *r)
{
    int rank = input_shape(r, 0)->rank;
    dim start = dim_number(node_int(r->node, "start", 0));
    dim end = dim_number(node_int(r->node, "end", rank));
    stride taken;
    bool known = rank != RANK_UNKNOWN && slice_positions(rank, start, end, dim_number(1), &taken);
    return set_shape(r, 0, (shape){1, {known ? dim_number(taken.count) : DIM_UNKNOWN}});
}

bool rule_scalar(const inference *r)
{
    return set_shape(r, 0, (shape){0});
}
