/* Views of part of a tensor, and their counterparts that replace that part. */
#include "aten/operators.h"

static int axis_of(call *c, const value *x)
{
    return arg_axis(c, "dim", 0, x->shape.rank);
}

static bool is_literally(operand o, int64_t number)
{
    return o.kind == OPERAND_NONE || (o.kind == OPERAND_LITERAL && o.integer == number);
}

static bool takes_all(call *c)
{
    return is_literally(arg(c, "start"), 0) && is_literally(arg(c, "end"), INT64_MAX) &&
           is_literally(arg(c, "step"), 1);
}

static value *slice_of(builder *b, call *c, value *x)
{
    int axis = axis_of(c, x);
    if (takes_all(c))
        return x;
    value *start = arg_optional(c, "start", DTYPE_INT64);
    value *end = arg_optional(c, "end", DTYPE_INT64);
    return emit_slice(b, x, axis, start, end, arg_optional(c, "step", DTYPE_INT64));
}

static value *slice(builder *b, call *c)
{
    return slice_of(b, c, arg_self(c));
}

static value *selection_of(builder *b, call *c, value *x)
{
    return op_gather(b, x, arg_as(c, arg(c, "index"), DTYPE_INT64), axis_of(c, x));
}

static value *selection(builder *b, call *c)
{
    return selection_of(b, c, arg_self(c));
}

static value *narrow(builder *b, call *c)
{
    value *x = arg_self(c);
    int axis = axis_of(c, x);
    value *rest = emit_slice(b, x, axis, arg_optional(c, "start", DTYPE_INT64), NULL, NULL);
    return emit_slice(b, rest, axis, NULL, arg_optional(c, "length", DTYPE_INT64), NULL);
}

static value *split_into(builder *b, call *c, value *x, value_list sizes)
{
    value *listed = emit_vector(b, sizes);
    const node *n = build_node(b, "Split", VALUES(x, listed),
                               ATTRIBUTES(INT_ATTRIBUTE("axis", axis_of(c, x))), sizes.count);
    for (size_t i = 0; n && i < sizes.count; i++)
        call_give(c, i, n->outputs[i]);
    return NULL;
}

static value *split_by_list(builder *b, call *c)
{
    value *x = arg_self(c);
    const char *name = arg_is_given(c, "split_sizes") ? "split_sizes" : "split_size";
    return split_into(b, c, x, arg_values(c, name, DTYPE_INT64));
}

/* The last part has what is left. */
static value *split_evenly(builder *b, call *c, value *x, value *size)
{
    size_t count = c->outputs.count;
    value **sizes = call_values(c, count);
    if (!sizes || count == 0)
        return NULL;
    for (size_t i = 0; i < count; i++)
        sizes[i] = size;
    value *taken = with_number(b, "Mul", size, (double)(count - 1));
    sizes[count - 1] = op_sub(b, op_size(b, x, axis_of(c, x)), taken);
    return split_into(b, c, x, (value_list){sizes, count});
}

static value *split(builder *b, call *c)
{
    value *x = arg_self(c);
    return split_evenly(b, c, x, arg_as(c, arg(c, "split_size"), DTYPE_INT64));
}

static value *chunk(builder *b, call *c)
{
    value *x = arg_self(c);
    double chunks = arg_number(c, "chunks", 1);
    value *rounded_up = with_number(b, "Add", op_size(b, x, axis_of(c, x)), chunks - 1);
    return split_evenly(b, c, x, with_number(b, "Div", rounded_up, chunks));
}

static value *unbind(builder *b, call *c)
{
    value *x = arg_self(c);
    int axis = axis_of(c, x);
    for (size_t i = 0; i < c->outputs.count; i++)
        call_give(c, i, op_gather(b, x, build_int(b, (int64_t)i), axis));
    return NULL;
}

static value *unfold(builder *b, call *c)
{
    value *x = arg_self(c);
    int axis = arg_axis(c, "dimension", 0, x->shape.rank);
    value *size = arg_as(c, arg(c, "size"), DTYPE_INT64);
    value *step = arg_as(c, arg(c, "step"), DTYPE_INT64);
    value *end = with_number(b, "Add", op_sub(b, op_size(b, x, axis), size), 1);
    value *starts = build_op(b, "Range", VALUES(build_int(b, 0), end, step), NO_ATTRIBUTES);
    starts = op_unsqueeze(b, starts, INTS(1));
    value *windows = op_gather(b, x, op_add(b, starts, emit_range(b, size)), axis);
    return emit_move_axes(b, windows, c->shape.rank, axis + 1, 1, c->shape.rank - 1);
}

static value *diagonal_of(builder *b, call *c, value *x)
{
    int rank = x->shape.rank;
    int rows = arg_axis(c, "dim1", 0, rank);
    int columns = arg_axis(c, "dim2", 1, rank);
    double offset = arg_number(c, "offset", 0);
    value *skipped = emit_number(b, DTYPE_INT64, offset < 0 ? -offset : offset);
    x = emit_slice(b, x, offset < 0 ? rows : columns, skipped, NULL, NULL);
    value *height = op_size(b, x, rows);
    value *width = op_size(b, x, columns);
    x = emit_move_axes(b, x, rank, rows, 1, rank - 1);
    x = emit_move_axes(b, x, rank, columns - (columns > rows), 1, rank - 1);
    size_list sizes = {0};
    sizes_append_axes(b, &sizes, x, 0, rank - 2);
    sizes_append(&sizes, op_mul(b, height, width));
    value *flat = emit_reshape_to(b, x, &sizes);
    value *steps = emit_range(b, op_binary(b, "Min", height, width));
    return op_gather(b, flat, op_mul(b, steps, with_number(b, "Add", width, 1)), -1);
}

static value *diagonal(builder *b, call *c)
{
    return diagonal_of(b, c, arg_self(c));
}

static value *replace_part(builder *b, call *c, value *(*part_of)(builder *, call *, value *))
{
    value *x = arg_self(c);
    value *part = arg_tensor(c, "src");
    value *all = emit_places(b, x);
    value *places = part_of(b, c, all);
    return places == all ? part : emit_scatter(b, x, places, part, false);
}

static value *replace_slice(builder *b, call *c)
{
    return replace_part(b, c, slice_of);
}

static value *replace_selection(builder *b, call *c)
{
    return replace_part(b, c, selection_of);
}

static value *replace_diagonal(builder *b, call *c)
{
    return replace_part(b, c, diagonal_of);
}

const aten_operator aten_slices[] = {
    {"slice.Tensor", slice, NULL, SHARES_ALWAYS},
    {"select.int", selection, NULL, SHARES_ALWAYS},
    {"narrow", narrow, NULL, SHARES_ALWAYS},
    {"split.Tensor", split, NULL, SHARES_ALWAYS},
    {"split_with_sizes", split_by_list, NULL, SHARES_ALWAYS},
    {"chunk", chunk, NULL, SHARES_ALWAYS},
    {"unbind.int", unbind, NULL, SHARES_ALWAYS},
    {"unfold", unfold, NULL, SHARES_ALWAYS},
    {"diagonal", diagonal, NULL, SHARES_ALWAYS},
    {"slice_scatter", replace_slice},
    {"select_scatter", replace_selection},
    {"diagonal_scatter", replace_diagonal},
    {0},
};
