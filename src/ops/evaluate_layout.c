/* Operators that only move elements, of any type with whole bytes. */
#include <string.h>

#include "base/checked.h"
#include "base/text.h"
#include "ops/evaluate_parts.h"
#include "ops/rules.h"

static int64_t product(extent size, int from, int to)
{
    int64_t count = 1;
    for (int i = from; i < to; i++)
        count *= size.dims[i];
    return count;
}

static bool mark_axes(extent axes, int rank, bool marked[MAX_RANK])
{
    memset(marked, 0, MAX_RANK * sizeof *marked);
    for (int i = 0; i < axes.rank; i++) {
        int axis = 0;
        if (!axis_resolve(axes.dims[i], rank, &axis) || marked[axis])
            return false;
        marked[axis] = true;
    }
    return true;
}

bool evaluate_reduced_axes(const node *reduction, int rank, bool reduced[MAX_RANK])
{
    extent axes;
    if (!evaluate_integers(reduction, 1, "axes", &axes) || !mark_axes(axes, rank, reduced))
        return false;
    for (int i = 0; axes.rank == 0 && i < rank; i++)
        reduced[i] = true;
    return axes.rank > 0 || !node_int(reduction, "noop_with_empty_axes", 0);
}

bool evaluate_order(const node *transpose, int rank, extent *order)
{
    bool seen[MAX_RANK];
    if (rank < 0 || !evaluate_integers(transpose, 1, "perm", order))
        return false;
    bool reverses = order->rank == 0;
    for (int i = 0; i < rank; i++) {
        if (reverses)
            order->dims[order->rank++] = rank - 1 - i;
        if (order->dims[i] < 0)
            return false;
    }
    return order->rank == rank && mark_axes(*order, rank, seen);
}

static bool reshaped_size(const node *n, extent from, extent *to)
{
    if (!node_input(n, 1) || !evaluate_integers(n, 1, NULL, to))
        return false;
    int rest = -1;
    int64_t others = 1;
    for (int i = 0; i < to->rank; i++) {
        if (to->dims[i] == 0 && !node_int(n, "allowzero", 0))
            to->dims[i] = i < from.rank ? from.dims[i] : INT64_MIN;
        if (to->dims[i] == -1 && rest < 0)
            rest = i;
        else if (to->dims[i] < 0 || !checked_mul(others, to->dims[i], &others))
            return false;
    }
    int64_t count = product(from, 0, from.rank);
    if (rest < 0 || others == 0)
        return rest < 0 && others == count;
    to->dims[rest] = count / others;
    return count % others == 0;
}

static bool squeezed_size(const node *n, extent from, extent *to)
{
    extent axes;
    bool marked[MAX_RANK];
    if (!evaluate_integers(n, 1, "axes", &axes) || !mark_axes(axes, from.rank, marked))
        return false;
    /* Runtimes disagree on what an empty list means. */
    if (axes.rank == 0 && (node_input(n, 1) || n->attribute_count > 0))
        return false;
    *to = (extent){0};
    for (int i = 0; i < from.rank; i++) {
        if (marked[i] && from.dims[i] != 1)
            return false;
        if (axes.rank > 0 ? !marked[i] : from.dims[i] != 1)
            to->dims[to->rank++] = from.dims[i];
    }
    return true;
}

static bool unsqueezed_size(const node *n, extent from, extent *to)
{
    extent axes;
    bool marked[MAX_RANK];
    if (!evaluate_integers(n, 1, "axes", &axes) || from.rank + axes.rank > MAX_RANK ||
        !mark_axes(axes, from.rank + axes.rank, marked))
        return false;
    *to = (extent){.rank = from.rank + axes.rank};
    for (int i = 0, next = 0; i < to->rank; i++)
        to->dims[i] = marked[i] ? 1 : from.dims[next++];
    return true;
}

static bool flattened_size(const node *n, extent from, extent *to)
{
    int axis = from.rank;
    if (node_int(n, "axis", 1) != axis && !axis_resolve(node_int(n, "axis", 1), from.rank, &axis))
        return false;
    *to = EXTENT(product(from, 0, axis), product(from, axis, from.rank));
    return true;
}

bool evaluate_new_size(const node *n, extent from, extent *to)
{
    *to = from;
    return node_is(n, "Identity") || (node_is(n, "Reshape") && reshaped_size(n, from, to)) ||
           (node_is(n, "Squeeze") && squeezed_size(n, from, to)) ||
           (node_is(n, "Unsqueeze") && unsqueezed_size(n, from, to)) ||
           (node_is(n, "Flatten") && flattened_size(n, from, to));
}

/* Fills the result with the elements of `x` that a view of this size and these steps shows. */
static void copy_view(evaluation *e, const array *x, int64_t start, extent size, extent steps)
{
    size_t item = dtype_size(x->type);
    for (size_t i = 0; i < e->result.count; i++)
        memcpy(e->out + i * item,
               x->bytes + (size_t)(start + strided_offset(i, &size, &steps)) * item, item);
}

static bool evaluate_view(evaluation *e, const array *x, int64_t start, extent size, extent steps)
{
    if (!evaluation_start(e, x->type, size))
        return false;
    copy_view(e, x, start, size, steps);
    return true;
}

static bool evaluate_transpose(evaluation *e, const array *x)
{
    extent order;
    if (!evaluate_order(e->node, x->size.rank, &order))
        return false;
    extent own_steps = broadcast_steps(x->size, x->size);
    extent size = order;
    extent steps = order;
    for (int i = 0; i < order.rank; i++) {
        size.dims[i] = x->size.dims[order.dims[i]];
        steps.dims[i] = own_steps.dims[order.dims[i]];
    }
    return evaluate_view(e, x, 0, size, steps);
}

static bool evaluate_expand(evaluation *e, const array *x)
{
    extent size;
    return evaluate_integers(e->node, 1, NULL, &size) && extent_broadcast(&size, x->size) &&
           evaluate_view(e, x, 0, size, broadcast_steps(x->size, size));
}

static bool evaluate_fill(evaluation *e, const array *x)
{
    (void)x;
    const attribute *given = node_attribute(e->node, "value", ATTRIBUTE_TENSOR);
    const float zero = 0;
    array filler = {.type = DTYPE_FLOAT32, .bytes = (const char *)&zero};
    extent size;
    if (given && tensor_count(given->tensor) != 1)
        return false;
    if (given)
        filler =
            (array){given->tensor->type, .bytes = tensor_load(e->scratch, given->tensor, e->err)};
    return filler.bytes && evaluate_integers(e->node, 0, NULL, &size) &&
           evaluate_view(e, &filler, 0, size, (extent){0});
}

/* Each axis is seen as two: the repeats, with a step of 0, and itself. */
static bool evaluate_tile(evaluation *e, const array *x)
{
    extent size;
    if (!evaluate_integers(e->node, 1, NULL, &size) || size.rank != x->size.rank ||
        2 * size.rank > MAX_RANK)
        return false;
    extent own_steps = broadcast_steps(x->size, x->size);
    extent view = {0};
    extent steps = {0};
    for (int i = 0; i < size.rank; i++) {
        view.dims[view.rank++] = size.dims[i];
        steps.dims[view.rank] = own_steps.dims[i];
        view.dims[view.rank++] = x->size.dims[i];
        if (!checked_mul(size.dims[i], x->size.dims[i], &size.dims[i]))
            return false;
    }
    if (!evaluation_start(e, x->type, size))
        return false;
    copy_view(e, x, 0, view, steps);
    return true;
}

static int64_t clamp_index(int64_t index, int64_t size, int64_t lowest, int64_t highest)
{
    index += index < 0 ? size : 0;
    index = index < lowest ? lowest : index;
    return index > highest ? highest : index;
}

/* How many elements a slice takes. Makes `start` count from the beginning. */
static int64_t slice_length(int64_t size, int64_t *start, int64_t end, int64_t step)
{
    int64_t back = step < 0;
    *start = clamp_index(*start, size, 0, size - back);
    end = clamp_index(end, size, -back, size - back);
    if (size == 0 || (back ? end >= *start : end <= *start))
        return 0;
    return (end - *start + (back ? 1 : -1)) / step + 1;
}

static bool evaluate_slice(evaluation *e, const array *x)
{
    extent starts = {0};
    extent ends = {0};
    extent axes = {0};
    extent strides = {0};
    bool ok = evaluate_integers(e->node, 1, "starts", &starts) &&
              evaluate_integers(e->node, 2, "ends", &ends) &&
              evaluate_integers(e->node, 3, "axes", &axes) &&
              evaluate_integers(e->node, 4, NULL, &strides) && ends.rank == starts.rank;
    extent size = x->size;
    extent steps = broadcast_steps(size, size);
    int64_t start = 0;
    for (int i = 0; ok && i < starts.rank; i++) {
        int axis = 0;
        int64_t step = strides.rank > 0 ? strides.dims[i] : 1;
        /* Going backwards, ONNX Runtime reads the largest end as "to the start", unlike ONNX. */
        if (!axis_resolve(axes.rank > 0 ? axes.dims[i] : i, size.rank, &axis) || step == 0 ||
            (step < 0 && ends.dims[i] >= INT32_MAX))
            return false;
        size.dims[axis] = slice_length(size.dims[axis], &starts.dims[i], ends.dims[i], step);
        start += starts.dims[i] * steps.dims[axis];
        steps.dims[axis] *= size.dims[axis] > 1 ? step : 0;
    }
    return ok && evaluate_view(e, x, start, size, steps);
}

static bool evaluate_gather(evaluation *e, const array *x)
{
    const array *indices = evaluation_input(e, 1);
    int axis = 0;
    if (!indices || !dtype_is_whole(indices->type) ||
        !axis_resolve(node_int(e->node, "axis", 0), x->size.rank, &axis) ||
        x->size.rank + indices->size.rank - 1 > MAX_RANK)
        return false;
    extent size = {0};
    for (int i = 0; i < x->size.rank; i++) {
        for (int k = 0; k < (i == axis ? indices->size.rank : 1); k++)
            size.dims[size.rank++] = i == axis ? indices->size.dims[k] : x->size.dims[i];
    }
    if (!evaluation_start(e, x->type, size))
        return false;
    int64_t choices = x->size.dims[axis];
    size_t run = (size_t)product(x->size, axis + 1, x->size.rank);
    size_t bytes = run * dtype_size(x->type);
    for (size_t i = 0; i * run < e->result.count; i++) {
        int64_t index = array_get(indices, i % indices->count).whole;
        if (index < -choices || index >= choices)
            return false;
        size_t from = i / indices->count * (size_t)choices + (size_t)((index + choices) % choices);
        memcpy(e->out + i * bytes, x->bytes + from * bytes, bytes);
    }
    return true;
}

static bool evaluate_concat(evaluation *e, const array *x)
{
    int axis = 0;
    if (!axis_resolve(node_int(e->node, "axis", 0), x->size.rank, &axis))
        return false;
    extent size = x->size;
    for (size_t i = 1; i < e->input_count; i++) {
        extent other = e->inputs[i].size;
        other.dims[axis] = size.dims[axis];
        if (e->inputs[i].type != x->type || !extent_equal(other, size) ||
            !checked_add(size.dims[axis], e->inputs[i].size.dims[axis], &size.dims[axis]))
            return false;
    }
    if (!evaluation_start(e, x->type, size))
        return false;
    size_t rows = e->result.count > 0 ? (size_t)product(size, 0, axis) : 0;
    char *to = e->out;
    for (size_t row = 0; row < rows; row++) {
        for (size_t i = 0; i < e->input_count; i++) {
            size_t bytes = e->inputs[i].count / rows * dtype_size(x->type);
            memcpy(to, e->inputs[i].bytes + row * bytes, bytes);
            to += bytes;
        }
    }
    return true;
}

static bool evaluate_where(evaluation *e, const array *condition)
{
    const array *choices[] = {evaluation_input(e, 2), evaluation_input(e, 1)};
    extent size = condition->size;
    if (condition->type != DTYPE_BOOL || !choices[0] || !choices[1] ||
        choices[0]->type != choices[1]->type || !extent_broadcast(&size, choices[0]->size) ||
        !extent_broadcast(&size, choices[1]->size) || !evaluation_start(e, choices[0]->type, size))
        return false;
    size_t item = dtype_size(e->result.type);
    extent condition_steps = broadcast_steps(condition->size, size);
    extent steps[] = {broadcast_steps(choices[0]->size, size),
                      broadcast_steps(choices[1]->size, size)};
    for (size_t i = 0; i < e->result.count; i++) {
        bool holds = condition->bytes[strided_offset(i, &size, &condition_steps)] != 0;
        size_t from = (size_t)strided_offset(i, &size, &steps[holds]);
        memcpy(e->out + i * item, choices[holds]->bytes + from * item, item);
    }
    return true;
}

static const struct {
    const char *op;
    bool (*evaluate)(evaluation *e, const array *first);
} operators[] = {
    {"Concat", evaluate_concat},       {"ConstantOfShape", evaluate_fill},
    {"Expand", evaluate_expand},       {"Gather", evaluate_gather},
    {"Slice", evaluate_slice},         {"Tile", evaluate_tile},
    {"Transpose", evaluate_transpose}, {"Where", evaluate_where},
};

bool evaluate_layout(evaluation *e)
{
    const array *x = &e->inputs[0];
    for (size_t i = 0; i < COUNT_OF(operators); i++) {
        if (text_equal(e->node->op, operators[i].op))
            return operators[i].evaluate(e, x);
    }
    extent size;
    return evaluate_new_size(e->node, x->size, &size) &&
           evaluate_view(e, x, 0, size, broadcast_steps(size, size));
}
