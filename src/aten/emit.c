#include "aten/emit.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "base/text.h"

value *emit_cast(builder *b, value *x, dtype type)
{
    return x->type == type ? x : op_cast(b, x, type);
}

static value *scalar(builder *b, dtype type, const char *name, const void *bytes)
{
    value *known = build_find_shared(b, name);
    if (known)
        return known;
    return build_shared(b, name,
                        tensor_from_bytes(b->model->memory, type, (extent){0}, bytes, b->err));
}

value *emit_integer(builder *b, dtype type, int64_t number)
{
    if (is_float(type))
        return emit_number(b, type, (double)number);
    if (dtype_size(type) == 0) /* beside a value that was refused */
        type = DTYPE_INT64;
    number = type == DTYPE_BOOL ? number != 0 : number;
    /* A narrower integer is the first bytes of this one. */
    return scalar(b, type, build_text(b, "%s_%" PRId64, dtype_name(type), number), &number);
}

value *emit_number(builder *b, dtype type, double number)
{
    if (type == DTYPE_FLOAT32)
        return build_float(b, (float)number);
    if (type == DTYPE_BOOL)
        return emit_integer(b, type, number != 0);
    if (type != DTYPE_FLOAT64)
        return emit_integer(b, type, fabs(number) < 0x1p63 ? (int64_t)number : INT64_MIN);
    uint64_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    return scalar(b, type, build_text(b, "float64_%016" PRIx64, bits), &number);
}

value *with_number(builder *b, const char *op, value *x, double number)
{
    return op_binary(b, op, x, emit_number(b, x->type, number));
}

value *from_number(builder *b, const char *op, double number, value *x)
{
    return op_binary(b, op, emit_number(b, x->type, number), x);
}

value *emit_where(builder *b, value *condition, value *if_true, value *if_false)
{
    dtype type = if_false->type;
    condition = emit_cast(b, condition, DTYPE_BOOL);
    if_true = emit_cast(b, if_true, roomy(type));
    if_false = emit_cast(b, if_false, roomy(type));
    return emit_cast(b, build_op(b, "Where", VALUES(condition, if_true, if_false), NO_ATTRIBUTES),
                     type);
}

value *emit_zero_for_nan(builder *b, value *x)
{
    value *found = op_unary(b, "IsNaN", x);
    return emit_where(b, found, emit_number(b, x->type, 0), x);
}

value *emit_truncate(builder *b, value *x)
{
    if (!is_float(x->type))
        return x;
    value *sign = op_unary(b, "Sign", x);
    return op_mul(b, sign, op_unary(b, "Floor", op_unary(b, "Abs", x)));
}

/* The signs of zeros are not told apart. */
value *emit_angle(builder *b, value *y, value *x)
{
    value *slope = op_cast(b, op_div(b, y, with_number(b, "Max", op_unary(b, "Abs", x), FLT_MIN)),
                           DTYPE_FLOAT32);
    value *right = op_unary(b, "Atan", slope);
    value *below = with_number(b, "Less", y, 0);
    value *down = build_float(b, (float)-M_PI);
    value *half_turn = emit_where(b, below, down, build_float(b, (float)M_PI));
    value *left = op_sub(b, half_turn, right);
    return emit_where(b, with_number(b, "Less", x, 0), left, right);
}

/* Even a size that export recorded is read from the tensor: export records some that hold for the
 * example alone. The optimiser folds those that it can prove. */
value *emit_count(builder *b, value *x, int_list axes)
{
    value *count = build_int(b, 1);
    for (size_t i = 0; i < axes.count; i++)
        count = op_mul(b, count, op_size(b, x, (int)axes.items[i]));
    return count;
}

static bool is_literal(const value *v)
{
    return v->constant && v->constant->bytes && v->type == DTYPE_INT64 && v->shape.rank == 0;
}

value *emit_vector(builder *b, value_list scalars)
{
    int64_t numbers[2 * MAX_RANK];
    size_t count = 0;
    for (; count < min_size(scalars.count, COUNT_OF(numbers)) && is_literal(scalars.items[count]);
         count++)
        memcpy(&numbers[count], scalars.items[count]->constant->bytes, sizeof(int64_t));
    if (count == scalars.count)
        return build_ints(b, (int_list){numbers, count});
    value **parts = arena_new(b->model->memory, value *, scalars.count);
    if (!parts)
        no_memory(b->err);
    for (size_t i = 0; parts && i < scalars.count; i++)
        parts[i] = op_unsqueeze(b, scalars.items[i], INTS(0));
    return op_concat(b, (value_list){parts, parts ? scalars.count : 0}, 0);
}

void sizes_append(size_list *list, value *size)
{
    if (list->count < MAX_RANK)
        list->items[list->count++] = size;
}

void sizes_append_axes(builder *b, size_list *list, value *x, int start, int end)
{
    for (int axis = start; axis < end; axis++)
        sizes_append(list, op_size(b, x, axis));
}

value *emit_reshape(builder *b, value *x, value *dims)
{
    return build_op(b, "Reshape", VALUES(x, dims), ATTRIBUTES(INT_ATTRIBUTE("allowzero", 1)));
}

value *emit_reshape_to(builder *b, value *x, const size_list *sizes)
{
    return emit_reshape(b, x, emit_vector(b, (value_list){sizes->items, sizes->count}));
}

value *emit_expand_as(builder *b, value *x, value *like)
{
    return op_binary(b, "Expand", x, op_unary(b, "Shape", like));
}

value *emit_common_shape(builder *b, value_list tensors)
{
    value *all = emit_integer(b, DTYPE_BOOL, 0);
    for (size_t i = 0; i < tensors.count; i++)
        all = emit_expand_as(b, all, tensors.items[i]);
    return op_unary(b, "Shape", all);
}

value *emit_filled(builder *b, float number, int_list dims)
{
    value *one = build_float(b, number);
    return op_binary(b, "Expand", one, build_ints(b, dims));
}

value *emit_range(builder *b, value *count)
{
    value *zero = build_int(b, 0);
    return build_op(b, "Range", VALUES(zero, count, build_int(b, 1)), NO_ATTRIBUTES);
}

value *emit_places(builder *b, value *x)
{
    value *places = emit_range(b, op_unary(b, "Size", x));
    places = emit_reshape(b, places, op_unary(b, "Shape", x));
    if (!failed(b->err))
        places->shape = x->shape;
    return places;
}

value *emit_scatter(builder *b, value *x, value *places, value *updates, bool adds)
{
    updates = emit_expand_as(b, emit_cast(b, updates, x->type), places);
    updates = op_reshape(b, updates, INTS(-1));
    places = op_reshape(b, places, INTS(-1));
    value *flat = op_reshape(b, x, INTS(-1));
    flat = build_op(b, "ScatterElements", VALUES(flat, places, updates),
                    adds ? ATTRIBUTES({"reduction", ATTRIBUTE_STRING, .string = "add"})
                         : NO_ATTRIBUTES);
    return emit_reshape(b, flat, op_unary(b, "Shape", x));
}

value *emit_reduce(builder *b, const char *op, value *x, int_list axes, bool keeps_axes)
{
    attribute keep = INT_ATTRIBUTE("keepdims", keeps_axes);
    if (axes.count == 0)
        return x;
    if (b->model->opset >= 18 || text_equal(op, "ReduceSum"))
        return build_op(b, op, VALUES(x, build_ints(b, axes)), ATTRIBUTES(keep));
    return build_op(b, op, VALUES(x), ATTRIBUTES(INTS_ATTRIBUTE("axes", axes), keep));
}

extent axes_between(int start, int end)
{
    extent axes = {0};
    for (int axis = start; axis < end && axes.rank < MAX_RANK; axis++)
        axes.dims[axes.rank++] = axis;
    return axes;
}

value *emit_slice(builder *b, value *x, int axis, value *start, value *end, value *step)
{
    value *starts = start ? emit_vector(b, VALUES(start)) : build_ints(b, INTS(0));
    value *ends = end ? emit_vector(b, VALUES(end)) : build_ints(b, INTS(INT64_MAX));
    value *inputs[] = {x, starts, ends, build_ints(b, INTS(axis)), NULL};
    inputs[4] = step ? emit_vector(b, VALUES(step)) : NULL;
    return build_op(b, "Slice", (value_list){inputs, step ? 5 : 4}, NO_ATTRIBUTES);
}

value *emit_repeat_each(builder *b, value *x, int axis, value *count)
{
    value *places = emit_range(b, op_mul(b, op_size(b, x, axis), count));
    return op_gather(b, x, op_div(b, places, count), axis);
}

value *emit_pairs(builder *b, value *first, value *second)
{
    first = op_unsqueeze(b, first, INTS(-1));
    return op_concat(b, VALUES(first, op_unsqueeze(b, second, INTS(-1))), -1);
}

value *emit_swap(builder *b, value *x, int rank, int first, int second)
{
    extent order = axes_between(0, rank);
    if (first == second || first < 0 || second < 0)
        return x;
    order.dims[first] = second;
    order.dims[second] = first;
    return op_transpose(b, x, (int_list){order.dims, (size_t)order.rank});
}

value *emit_move_axes(builder *b, value *x, int rank, int from, int count, int to)
{
    if (from == to || count == 0 || rank < 2 || rank > MAX_RANK)
        return x;
    int64_t order[MAX_RANK];
    for (int i = 0; i < rank; i++) {
        int among_others = i < to ? i : i - count;
        bool is_moved = i >= to && i < to + count;
        order[i] = is_moved ? from + i - to : among_others + (among_others < from ? 0 : count);
    }
    return op_transpose(b, x, (int_list){order, (size_t)rank});
}

value *emit_followed_by(builder *b, value *vector, int axes)
{
    extent added = axes_between(1, 1 + axes);
    return axes > 0 ? op_unsqueeze(b, vector, (int_list){added.dims, (size_t)added.rank}) : vector;
}
