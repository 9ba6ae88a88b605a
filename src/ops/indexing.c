/* Shape rules of the operators that pick elements. */
#include "ops/rules.h"

static bool gather_along(const inference *r, const shape *data, int64_t along)
{
    int axis = 0;
    if (!axis_resolve(along, data->rank, &axis))
        return false;
    shape out = {0};
    shape_append_axes(&out, data, 0, axis);
    shape_append_axes(&out, input_shape(r, 1), 0, MAX_RANK);
    shape_append_axes(&out, data, axis + 1, MAX_RANK);
    return set_shape(r, 0, out);
}

bool rule_gather(const inference *r)
{
    return gather_along(r, input_shape(r, 0), node_int(r->node, "axis", 0));
}

/* A table of bytes holds several numbers in each. */
bool rule_gather_blocks(const inference *r)
{
    shape data = *input_shape(r, 0);
    int64_t bits = node_int(r->node, "bits", 4);
    if (data.rank == 0 || bits <= 0)
        return false;
    if (input_type(r, 0) == DTYPE_UINT8)
        data.dims[data.rank - 1] = dim_times(r->symbols, data.dims[data.rank - 1], 8 / bits);
    return gather_along(r, &data, node_int(r->node, "gather_axis", 0));
}

bool rule_gather_elements(const inference *r)
{
    const shape *indices = input_shape(r, 1);
    bool ranked = indices->rank != RANK_UNKNOWN;
    return set_shape(r, 0, ranked ? *indices : shape_of_rank(input_shape(r, 0)->rank));
}

bool rule_gather_nd(const inference *r)
{
    const shape *data = input_shape(r, 0);
    const shape *indices = input_shape(r, 1);
    dim depth = shape_from_end(indices, -1);
    int64_t batch = node_int(r->node, "batch_dims", 0);
    if (!depth.known)
        return true;
    if (batch < 0 || batch > data->rank || depth.size > data->rank - batch)
        return false;
    shape out = {0};
    shape_append_axes(&out, indices, 0, indices->rank - 1);
    shape_append_axes(&out, data, (int)(batch + depth.size), MAX_RANK);
    return set_shape(r, 0, out);
}

bool rule_one_hot(const inference *r)
{
    const shape *in = input_shape(r, 0);
    int axis = 0;
    if (!axis_resolve(node_int(r->node, "axis", -1), in->rank + 1, &axis))
        return false;
    dim depth = input_scalar(r, 1);
    double reals[LONGEST_LIST];
    if (constant_reals(node_input(r->node, 1), reals) == 1 && reals[0] >= 0 && reals[0] < INT32_MAX)
        depth = dim_number((int64_t)reals[0]);
    shape out = {0};
    shape_append_axes(&out, in, 0, axis);
    shape_append(&out, depth);
    shape_append_axes(&out, in, axis, MAX_RANK);
    return set_shape(r, 0, out);
}

/* The first input's shape with another length along one axis. */
static bool change_axis(const inference *r, int64_t along, dim length, shape *out)
{
    *out = *input_shape(r, 0);
    int axis = 0;
    if (out->rank == RANK_UNKNOWN || !axis_resolve(along, out->rank, &axis))
        return out->rank == RANK_UNKNOWN;
    out->dims[axis] = length;
    return true;
}

/* For outputs that share a length which only the data decides. */
static dim or_fresh(const inference *r, dim d)
{
    return dim_is_certain(d) ? d : symbols_fresh(r->symbols, NULL);
}

bool rule_top_k(const inference *r)
{
    dim k = node_input(r->node, 1) ? input_scalar(r, 1) : dim_number(node_int(r->node, "k", -1));
    shape out;
    return change_axis(r, node_int(r->node, "axis", -1), or_fresh(r, k), &out) &&
           set_shape(r, 0, out) && set_shape(r, 1, out);
}

bool rule_packing(const inference *r)
{
    dtype asked = (dtype)node_int(r->node, "output_type", DTYPE_UINT8);
    set_type(r, 0, asked);
    shape out;
    return change_axis(r, node_int(r->node, "axis", -1), input_scalar(r, 1), &out) &&
           set_shape(r, 0, out);
}

/* Without an axis, the input is flattened. */
static bool select_some(const inference *r, dim count)
{
    shape out = {1, {count}};
    const attribute *axis = node_attribute(r->node, "axis", ATTRIBUTE_INT);
    return (!axis || change_axis(r, axis->integer, count, &out)) && set_shape(r, 0, out);
}

bool rule_compress(const inference *r)
{
    return select_some(r, DIM_UNKNOWN);
}

bool rule_unique(const inference *r)
{
    dim count = or_fresh(r, DIM_UNKNOWN);
    set_shape(r, 1, (shape){1, {count}});
    set_shape(r, 2, shape_of_rank(1));
    set_shape(r, 3, (shape){1, {count}});
    return select_some(r, count);
}

/* Runtimes differ on a scalar. */
bool rule_non_zero(const inference *r)
{
    int rank = input_shape(r, 0)->rank;
    return set_shape(r, 0, (shape){2, {rank > 0 ? dim_number(rank) : DIM_UNKNOWN, DIM_UNKNOWN}});
}

bool rule_suppression(const inference *r)
{
    return set_shape(r, 0, (shape){2, {DIM_UNKNOWN, dim_number(3)}});
}
