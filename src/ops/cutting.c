/* Shape rules of the operators that cut, join and pad. */
#include "ops/rules.h"

/* Exporters write "to the end" as the largest number of 32 or 64 bits. */
enum { ENDLESS = INT32_MAX };

static int64_t clamp_position(int64_t position, int64_t length, int64_t lowest, int64_t highest)
{
    if (position < 0)
        position += length;
    if (position > highest)
        return highest;
    return position < lowest ? lowest : position;
}

bool slice_positions(int64_t length, dim start, dim end, dim step, stride *taken)
{
    if (!start.known || !end.known || !step.known || step.size == 0 || step.size == INT64_MIN)
        return false;
    bool forwards = step.size > 0;
    /* Runtimes differ on going backwards from before the start, or to the largest number. */
    if (!forwards && (start.size < -length || end.size >= ENDLESS))
        return false;
    int64_t lowest = forwards ? 0 : -1;
    int64_t first = clamp_position(start.size, length, lowest, length + lowest);
    int64_t last = clamp_position(end.size, length, lowest, length + lowest);
    int64_t span = forwards ? last - first : first - last;
    int64_t pace = forwards ? step.size : -step.size;
    *taken = (stride){first, step.size, span > 0 ? (span - 1) / pace + 1 : 0};
    return true;
}

static bool is_negative(symbols *s, dim d)
{
    return dim_at_least(s, dim_number(-1), d);
}

/* With a step of 1. Unknown if it is not known which end a position counts from. */
static dim slice_span(symbols *s, dim whole, dim start, dim end)
{
    if (start.known && start.size <= -ENDLESS)
        start = dim_number(0);
    if (end.known && end.size >= ENDLESS)
        end = whole;
    else if (dim_is_natural(end))
        end = dim_min(s, end, whole);
    else
        end = is_negative(s, end) ? dim_add(s, whole, end) : DIM_UNKNOWN;
    dim span = DIM_UNKNOWN;
    if (dim_is_natural(start))
        span = dim_subtract(s, end, start);
    else if (is_negative(s, start))
        span = dim_min(s, end, dim_subtract(s, end, dim_add(s, whole, start)));
    return dim_max(s, span, dim_number(0));
}

static dim sliced(symbols *s, dim whole, dim start, dim end, dim step)
{
    stride taken;
    if (whole.known && slice_positions(whole.size, start, end, step, &taken))
        return dim_number(taken.count);
    bool from_last = dim_is(start, -1) || (start.known && start.size >= ENDLESS);
    if (dim_is(step, -1) && from_last && end.known && end.size <= -ENDLESS)
        return whole;
    dim length = DIM_UNKNOWN;
    if (step.known && step.size > 0)
        length = dim_ceil(s, slice_span(s, whole, start, end), step.size);
    if (dim_is_certain(length))
        return length;
    return dim_function(s, "slice", (dim[]){whole, start, end, step}, 4);
}

/* The axes that a list of `count` items speaks of, by default the first. False if not known. */
static bool listed_axes(const node *n, size_t input, int count, extent *axes)
{
    if (node_input(n, input) || node_attribute(n, "axes", ATTRIBUTE_INTS))
        return node_numbers(n, input, "axes", axes);
    *axes = (extent){0};
    for (; axes->rank < count && axes->rank < MAX_RANK; axes->rank++)
        axes->dims[axes->rank] = axes->rank;
    return axes->rank == count;
}

bool rule_slice(const inference *r)
{
    shape out = *input_shape(r, 0);
    dim_list starts = node_list(r->node, 1, "starts");
    dim_list ends = node_list(r->node, 2, "ends");
    dim_list steps = node_list(r->node, 4, NULL);
    extent axes;
    if (!listed_axes(r->node, 3, starts.count, &axes) || axes.rank == 0)
        return set_shape(r, 0, shape_of_rank(out.rank));
    if (starts.count != COUNT_UNKNOWN && starts.count != axes.rank)
        return false;
    for (int i = 0, axis = 0; i < axes.rank; i++) {
        if (!axis_resolve(axes.dims[i], out.rank, &axis))
            return false;
        dim step = steps.count == 0 ? dim_number(1) : steps.items[i];
        out.dims[axis] = sliced(r->symbols, out.dims[axis], starts.items[i], ends.items[i], step);
    }
    return set_shape(r, 0, out);
}

/* With `num_outputs`, the last part may be shorter. */
static dim equal_part(const inference *r, dim whole, size_t index)
{
    int64_t parts = (int64_t)r->node->output_count;
    if (!node_attribute(r->node, "num_outputs", ATTRIBUTE_INT))
        return dim_floor(r->symbols, whole, parts);
    dim each = dim_ceil(r->symbols, whole, parts);
    if (index + 1 < r->node->output_count)
        return each;
    return dim_subtract(r->symbols, whole, dim_times(r->symbols, each, parts - 1));
}

bool rule_split(const inference *r)
{
    shape out = *input_shape(r, 0);
    dim_list sizes = node_list(r->node, 1, "split");
    int axis = 0;
    if (!axis_resolve(node_int(r->node, "axis", 0), out.rank, &axis))
        return false;
    dim whole = out.dims[axis];
    for (size_t i = 0; i < r->node->output_count; i++) {
        if (sizes.count == 0)
            out.dims[axis] = equal_part(r, whole, i);
        else
            out.dims[axis] = i < LONGEST_LIST ? sizes.items[i] : DIM_UNKNOWN;
        set_shape(r, i, out);
    }
    return true;
}

/* ONNX Runtime lets an empty part have any shape, so only a part that is not empty along the axis
 * can vouch for the others. */
static bool join(const inference *r, shape *out, int axis)
{
    dim length = dim_number(0);
    for (size_t i = 0; i < r->node->input_count; i++) {
        const shape *part = input_shape(r, i);
        if (!node_input(r->node, i) || (part->rank != out->rank && part->rank != RANK_UNKNOWN))
            return false;
        dim added = input_dim(r, i, axis);
        length = dim_add(r->symbols, length, added);
        for (int k = 0; k < part->rank && !dim_is(added, 0); k++)
            out->dims[k] = dim_merge(out->dims[k], part->dims[k]);
    }
    out->dims[axis] = length;
    return true;
}

bool rule_concat(const inference *r)
{
    shape out = SHAPE_UNKNOWN;
    for (size_t i = 0; i < r->node->input_count; i++) {
        if (input_type(r, i) != DTYPE_UNKNOWN && input_type(r, 0) == DTYPE_UNKNOWN)
            set_type(r, 0, input_type(r, i));
        if (out.rank == RANK_UNKNOWN)
            out = shape_of_rank(input_shape(r, i)->rank);
    }
    int axis = 0;
    return out.rank == RANK_UNKNOWN ||
           (axis_resolve(node_int(r->node, "axis", 1), out.rank, &axis) && join(r, &out, axis) &&
            set_shape(r, 0, out));
}

bool rule_pad(const inference *r)
{
    shape out = *input_shape(r, 0);
    dim_list pads = node_list(r->node, 1, "pads");
    extent axes;
    if (!listed_axes(r->node, 3, out.rank, &axes))
        return set_shape(r, 0, shape_of_rank(out.rank));
    if (pads.count != 2 * axes.rank)
        pads = (dim_list){0};
    for (int i = 0, axis = 0; i < axes.rank; i++) {
        if (!axis_resolve(axes.dims[i], out.rank, &axis))
            return false;
        dim added = dim_add(r->symbols, pads.items[i], pads.items[axes.rank + i]);
        out.dims[axis] = dim_add(r->symbols, out.dims[axis], added);
    }
    return set_shape(r, 0, out);
}

bool rule_crop(const inference *r)
{
    shape out = *input_shape(r, 0);
    dim_list sizes = node_list(r->node, 1, NULL);
    extent axes;
    if (!listed_axes(r->node, SIZE_MAX, out.rank, &axes))
        return false;
    for (int i = 0, axis = 0; i < axes.rank; i++) {
        if (!axis_resolve(axes.dims[i], out.rank, &axis))
            return false;
        out.dims[axis] = sizes.items[i];
    }
    return set_shape(r, 0, out);
}
