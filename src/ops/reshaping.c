/* Shape rules of the operators that rearrange axes. */
#include "base/checked.h"
#include "ops/rules.h"

/* What -1 stands for: the input's dimensions, less those that the output repeats. */
static dim left_over(shape in, const shape *out, int free_axis)
{
    int64_t divisor = 1;
    for (int i = 0; i < out->rank; i++) {
        int match = 0;
        while (match < in.rank && !dim_same(in.dims[match], out->dims[i]))
            match++;
        if (match < in.rank)
            in.dims[match] = dim_number(1);
        else if (i != free_axis &&
                 (!out->dims[i].known || !checked_mul(divisor, out->dims[i].size, &divisor)))
            return DIM_UNKNOWN;
    }
    int64_t product = 1;
    dim symbol = DIM_UNKNOWN;
    for (int i = 0; i < in.rank; i++) {
        if (in.dims[i].symbol && !symbol.symbol)
            symbol = in.dims[i];
        else if (!in.dims[i].known || !checked_mul(product, in.dims[i].size, &product))
            return DIM_UNKNOWN;
    }
    if (symbol.symbol)
        return product == divisor ? symbol : DIM_UNKNOWN;
    return divisor > 0 && product % divisor == 0 ? dim_number(product / divisor) : DIM_UNKNOWN;
}

bool rule_reshape(node *n)
{
    const shape *in = &node_input(n, 0)->shape;
    const value *target = node_input(n, 1);
    if (!target->contents)
        return true;
    shape out = {.rank = contents_count(target)};
    int free_axis = -1;
    for (int i = 0; i < out.rank; i++) {
        dim wanted = target->contents[i];
        bool copied = dim_is(wanted, 0) && !node_int(n, "allowzero", 0);
        if (copied && i >= in->rank)
            return false;
        if (dim_is(wanted, -1))
            free_axis = i;
        else
            out.dims[i] = copied ? in->dims[i] : wanted;
    }
    if (free_axis >= 0)
        out.dims[free_axis] = left_over(*in, &out, free_axis);
    n->outputs[0]->shape = out;
    return true;
}

bool rule_flatten(node *n)
{
    const shape *in = &node_input(n, 0)->shape;
    int64_t axis = node_int(n, "axis", 1);
    bool keeps_last = axis == -1 || axis == in->rank - 1;
    shape out = {2, {DIM_UNKNOWN, keeps_last ? shape_from_end(in, -1) : DIM_UNKNOWN}};
    if (axis == 1 && in->rank > 0)
        out.dims[0] = in->dims[0];
    n->outputs[0]->shape = out;
    return true;
}

bool rule_transpose(node *n)
{
    const shape *in = &node_input(n, 0)->shape;
    extent order;
    if (!node_numbers(n, 1, "perm", &order) || (order.rank > 0 && order.rank != in->rank))
        return false;
    shape out = {.rank = in->rank};
    for (int i = 0, axis = 0; i < out.rank; i++) {
        if (!axis_resolve(order.rank > 0 ? order.dims[i] : -1 - i, in->rank, &axis))
            return false;
        out.dims[i] = in->dims[axis];
    }
    n->outputs[0]->shape = out;
    return true;
}

static bool mark_axes(extent axes, int rank, bool marked[MAX_RANK])
{
    for (int i = 0, axis = 0; i < axes.rank; i++) {
        if (!axis_resolve(axes.dims[i], rank, &axis) || marked[axis])
            return false;
        marked[axis] = true;
    }
    return true;
}

bool rule_unsqueeze(node *n)
{
    const shape *in = &node_input(n, 0)->shape;
    extent axes;
    if (!node_numbers(n, 1, "axes", &axes) || in->rank + axes.rank > MAX_RANK)
        return true;
    shape out = {.rank = in->rank + axes.rank};
    bool added[MAX_RANK] = {0};
    if (!mark_axes(axes, out.rank, added))
        return false;
    for (int i = 0, next = 0; i < out.rank; i++)
        out.dims[i] = added[i] ? dim_number(1) : in->dims[next++];
    n->outputs[0]->shape = out;
    return true;
}

bool rule_squeeze(node *n)
{
    const shape *in = &node_input(n, 0)->shape;
    extent axes;
    if (!node_numbers(n, 1, "axes", &axes) || axes.rank == 0)
        return true;
    bool dropped[MAX_RANK] = {0};
    if (!mark_axes(axes, in->rank, dropped))
        return false;
    shape out = {0};
    for (int i = 0; i < in->rank; i++) {
        if (!dropped[i])
            out.dims[out.rank++] = in->dims[i];
    }
    n->outputs[0]->shape = out;
    return true;
}

bool rule_expand(node *n)
{
    const value *target = node_input(n, 1);
    if (!target->contents)
        return true;
    shape out = {.rank = contents_count(target)};
    for (int i = 0; i < out.rank; i++)
        out.dims[i] = target->contents[i];
    n->outputs[0]->shape = out;
    return shape_broadcast(&n->outputs[0]->shape, &node_input(n, 0)->shape);
}

bool rule_shape(node *n)
{
    const shape *in = &node_input(n, 0)->shape;
    value *out = n->outputs[0];
    bool whole = n->attribute_count == 0;
    out->type = DTYPE_INT64;
    out->shape = (shape){1, {whole ? dim_number(in->rank) : DIM_UNKNOWN}};
    out->contents = whole ? in->dims : NULL;
    return true;
}

bool rule_size(node *n)
{
    n->outputs[0]->type = DTYPE_INT64;
    n->outputs[0]->shape = (shape){0};
    return true;
}
