/* Shape rules of the operators that pick, cut and join. */
#include "base/checked.h"
#include "ops/rules.h"

/* Picks from the contents of a vector, which is how a graph reads one dimension of a shape. */
static void gather_contents(const value *data, const value *indices, value *out)
{
    int index = 0;
    if (data->contents && data->shape.rank == 1 && contents_count(indices) == 1 &&
        indices->contents[0].known &&
        axis_resolve(indices->contents[0].size, contents_count(data), &index))
        out->contents = &data->contents[index];
}

bool rule_gather(node *n)
{
    const shape *data = &node_input(n, 0)->shape;
    const shape *indices = &node_input(n, 1)->shape;
    int axis = 0;
    if (!axis_resolve(node_int(n, "axis", 0), data->rank, &axis))
        return false;
    if (indices->rank == RANK_UNKNOWN || data->rank + indices->rank - 1 > MAX_RANK)
        return true;
    shape out = {0};
    for (int i = 0; i < data->rank; i++) {
        if (i != axis)
            out.dims[out.rank++] = data->dims[i];
        for (int k = 0; i == axis && k < indices->rank; k++)
            out.dims[out.rank++] = indices->dims[k];
    }
    n->outputs[0]->shape = out;
    gather_contents(node_input(n, 0), node_input(n, 1), n->outputs[0]);
    return true;
}

bool rule_gather_elements(node *n)
{
    n->outputs[0]->shape = node_input(n, 1)->shape;
    return true;
}

bool rule_pad(node *n)
{
    shape out = node_input(n, 0)->shape;
    extent pads;
    bool plain = node_numbers(n, 1, NULL, &pads) && pads.rank == 2 * out.rank && !node_input(n, 3);
    for (int i = 0; i < out.rank; i++) {
        if (!plain || pads.dims[i] != 0 || pads.dims[out.rank + i] != 0)
            out.dims[i] = DIM_UNKNOWN;
    }
    n->outputs[0]->shape = out;
    return true;
}

static int64_t clamp_position(int64_t position, int64_t size)
{
    if (position < 0)
        return position < -size ? 0 : position + size;
    return position > size ? size : position;
}

static dim sliced(dim whole, int64_t start, int64_t end)
{
    if (whole.known) {
        int64_t length = clamp_position(end, whole.size) - clamp_position(start, whole.size);
        return dim_number(length > 0 ? length : 0);
    }
    /* No axis of a model's input is empty, so it has a first element. */
    return whole.symbol && start == 0 && end == 1 ? dim_number(1) : DIM_UNKNOWN;
}

bool rule_slice(node *n)
{
    shape out = node_input(n, 0)->shape;
    extent starts;
    extent ends;
    extent axes;
    bool plain = node_numbers(n, 1, NULL, &starts) && node_numbers(n, 2, NULL, &ends) &&
                 starts.rank == ends.rank && !node_input(n, 4);
    if (!node_numbers(n, 3, NULL, &axes) || axes.rank == 0) {
        n->outputs[0]->shape = (shape){.rank = out.rank};
        return true;
    }
    for (int i = 0, axis = 0; i < axes.rank; i++) {
        if (!axis_resolve(axes.dims[i], out.rank, &axis) || (plain && starts.rank != axes.rank))
            return false;
        out.dims[axis] = plain ? sliced(out.dims[axis], starts.dims[i], ends.dims[i]) : DIM_UNKNOWN;
    }
    n->outputs[0]->shape = out;
    const value *whole = node_input(n, 0);
    if (plain && whole->contents && out.rank == 1)
        n->outputs[0]->contents =
            whole->contents + clamp_position(starts.dims[0], contents_count(whole));
    return true;
}

bool rule_split(node *n)
{
    const value *whole = node_input(n, 0);
    extent sizes;
    bool known = node_numbers(n, 1, "split", &sizes) && (size_t)sizes.rank == n->output_count;
    int axis = 0;
    if (!axis_resolve(node_int(n, "axis", 0), whole->shape.rank, &axis))
        return false;
    for (size_t i = 0; i < n->output_count; i++) {
        value *part = n->outputs[i];
        if (!part)
            continue;
        part->type = whole->type;
        part->shape = whole->shape;
        part->shape.dims[axis] = known ? dim_number(sizes.dims[i]) : DIM_UNKNOWN;
    }
    return true;
}

bool rule_concat(node *n)
{
    shape out = node_input(n, 0)->shape;
    int axis = 0;
    if (!axis_resolve(node_int(n, "axis", 0), out.rank, &axis))
        return false;
    for (size_t i = 1; i < n->input_count; i++) {
        const value *part = node_input(n, i);
        if (!part || (part->shape.rank != out.rank && part->shape.rank != RANK_UNKNOWN))
            return false;
        dim *sum = &out.dims[axis];
        dim added = shape_from_end(&part->shape, axis - out.rank);
        if (!sum->known || !added.known || !checked_add(sum->size, added.size, &sum->size))
            *sum = DIM_UNKNOWN;
    }
    n->outputs[0]->shape = out;
    return true;
}

bool rule_range(node *n)
{
    const dim *start = node_input(n, 0)->contents;
    const dim *limit = node_input(n, 1)->contents;
    const dim *step = node_input(n, 2)->contents;
    bool counts = start && limit && step && dim_is(*start, 0) && dim_is(*step, 1) &&
                  (!limit->known || limit->size >= 0);
    n->outputs[0]->shape = (shape){1, {counts ? *limit : DIM_UNKNOWN}};
    return true;
}

bool rule_non_zero(node *n)
{
    n->outputs[0]->type = DTYPE_INT64;
    n->outputs[0]->shape = (shape){2, {dim_number(node_input(n, 0)->shape.rank), DIM_UNKNOWN}};
    return true;
}
