/* Other ways to look at all of a tensor. */
#include "aten/operators.h"

value *aten_same(builder *b, call *c)
{
    (void)b;
    arg(c, "other"); /* gives only the type, which is recorded */
    return arg_self(c);
}

static value *reshape(builder *b, call *c)
{
    value *x = arg_self(c);
    return emit_reshape(b, x, arg_sizes(c, arg_is_given(c, "shape") ? "shape" : "size"));
}

static value *reshape_as(builder *b, call *c)
{
    value *x = arg_self(c);
    return emit_reshape(b, x, op_unary(b, "Shape", arg_tensor(c, "other")));
}

static value *flatten(builder *b, call *c)
{
    value *x = arg_self(c);
    int start = arg_axis(c, "start_dim", 0, x->shape.rank);
    int end = arg_axis(c, "end_dim", -1, x->shape.rank);
    size_list sizes = {0};
    sizes_append_axes(b, &sizes, x, 0, start);
    extent joined = axes_between(start, x->shape.rank > 0 ? end + 1 : 0);
    sizes_append(&sizes, emit_count(b, x, ints_of(&joined)));
    sizes_append_axes(b, &sizes, x, end + 1, x->shape.rank);
    return emit_reshape_to(b, x, &sizes);
}

static value *unflatten(builder *b, call *c)
{
    value *x = arg_self(c);
    int axis = arg_axis(c, "dim", 0, x->shape.rank);
    size_list sizes = {0};
    sizes_append_axes(b, &sizes, x, 0, axis);
    value_list parts = arg_values(c, "sizes", DTYPE_INT64);
    for (size_t i = 0; i < parts.count; i++)
        sizes_append(&sizes, parts.items[i]);
    sizes_append_axes(b, &sizes, x, axis + 1, x->shape.rank);
    return emit_reshape_to(b, x, &sizes);
}

/* The axes go that went in the example, whatever their sizes are at run time. */
static value *squeeze(builder *b, call *c)
{
    value *x = arg_self(c);
    record before = record_of(c->frame, arg_at(c, 0));
    int rank = before.shape.rank;
    extent asked = arg_is_given(c, "dim") ? arg_axes(c, "dim", rank) : axes_between(0, rank);
    extent gone = {0};
    for (int i = 0; rank > 0 && i < asked.rank; i++) {
        if (size_in_example(json_at(json_get(before.meta, "sizes"), (size_t)asked.dims[i])) == 1)
            gone.dims[gone.rank++] = asked.dims[i];
    }
    return gone.rank > 0 ? op_binary(b, "Squeeze", x, build_ints(b, ints_of(&gone))) : x;
}

static value *unsqueeze(builder *b, call *c)
{
    return op_unsqueeze(b, arg_self(c), INTS(arg_axis(c, "dim", 0, c->shape.rank)));
}

static value *transpose(builder *b, call *c)
{
    int rank = c->shape.rank;
    value *x = arg_self(c);
    if (rank < 2) {
        arg_at(c, 1), arg_at(c, 2);
        return x;
    }
    bool says_axis = arg_is_given(c, "axis0");
    return emit_swap(b, x, rank, arg_axis(c, says_axis ? "axis0" : "dim0", -2, rank),
                     arg_axis(c, says_axis ? "axis1" : "dim1", -1, rank));
}

static value *reverse_axes(builder *b, call *c)
{
    extent order = axes_between(0, c->shape.rank);
    for (int i = 0; i < order.rank; i++)
        order.dims[i] = order.rank - 1 - i;
    return order.rank < 2 ? arg_self(c) : op_transpose(b, arg_self(c), ints_of(&order));
}

static value *permute(builder *b, call *c)
{
    extent order = arg_axes(c, "dims", c->shape.rank);
    return order.rank < 2 ? arg_self(c) : op_transpose(b, arg_self(c), ints_of(&order));
}

static value *move_axis(builder *b, call *c)
{
    int rank = c->shape.rank;
    return emit_move_axes(b, arg_self(c), rank, arg_axis(c, "source", 0, rank), 1,
                          arg_axis(c, "destination", 0, rank));
}

/* PyTorch keeps an axis for -1, and ONNX for 1. */
static value *expand(builder *b, call *c)
{
    value *x = arg_self(c);
    operand_list given = arg_items(c, "size");
    size_list sizes = {0};
    for (size_t i = 0; i < given.count; i++) {
        bool keeps = given.items[i].kind == OPERAND_LITERAL && given.items[i].integer == -1;
        sizes_append(&sizes, keeps ? build_int(b, 1) : arg_as(c, given.items[i], DTYPE_INT64));
    }
    return op_binary(b, "Expand", x, emit_vector(b, (value_list){sizes.items, sizes.count}));
}

static value *expand_as(builder *b, call *c)
{
    value *x = arg_self(c);
    return emit_expand_as(b, x, arg_tensor(c, "other"));
}

static value *broadcast_all(builder *b, call *c)
{
    value_list tensors = arg_values(c, "tensors", DTYPE_UNKNOWN);
    value *dims = emit_common_shape(b, tensors);
    for (size_t i = 0; i < tensors.count; i++)
        call_give(c, i, op_binary(b, "Expand", tensors.items[i], dims));
    return NULL;
}

static value *grid(builder *b, call *c)
{
    value_list lines = arg_values(c, "tensors", DTYPE_UNKNOWN);
    bool swaps = lines.count > 1 && arg_string(c, "indexing", "ij")[0] == 'x';
    value **spread = call_values(c, lines.count);
    for (size_t i = 0; spread && i < lines.count; i++) {
        size_t axis = swaps && i < 2 ? 1 - i : i;
        value *line = op_reshape(b, lines.items[i], INTS(-1));
        spread[i] = emit_followed_by(b, line, (int)(lines.count - 1 - axis));
    }
    value *dims = spread ? emit_common_shape(b, (value_list){spread, lines.count}) : NULL;
    for (size_t i = 0; spread && i < lines.count; i++)
        call_give(c, i, op_binary(b, "Expand", spread[i], dims));
    return NULL;
}

const aten_operator aten_views[] = {
    {"alias detach lift_fresh", aten_same, NULL, SHARES_ALWAYS},
    {"contiguous", aten_same, NULL, SHARES_IF_CONTIGUOUS},
    {"to.dtype to.device to.dtype_layout type_as", aten_same, NULL, SHARES_IF_SAME_TYPE},
    {"view _unsafe_view", reshape, NULL, SHARES_ALWAYS},
    {"reshape", reshape, NULL, SHARES_IF_POSSIBLE},
    {"view_as", reshape_as, NULL, SHARES_ALWAYS},
    {"reshape_as", reshape_as, NULL, SHARES_IF_POSSIBLE},
    {"flatten.using_ints", flatten, NULL, SHARES_IF_POSSIBLE},
    {"unflatten.int", unflatten, NULL, SHARES_ALWAYS},
    {"squeeze squeeze.dim squeeze.dims", squeeze, NULL, SHARES_ALWAYS},
    {"unsqueeze", unsqueeze, NULL, SHARES_ALWAYS},
    {"transpose.int swapaxes t mT", transpose, NULL, SHARES_ALWAYS},
    {"numpy_T", reverse_axes, NULL, SHARES_ALWAYS},
    {"permute", permute, NULL, SHARES_ALWAYS},
    {"movedim.int", move_axis, NULL, SHARES_ALWAYS},
    {"expand broadcast_to", expand, NULL, SHARES_ALWAYS},
    {"expand_as", expand_as, NULL, SHARES_ALWAYS},
    {"broadcast_tensors", broadcast_all, NULL, SHARES_IRREVERSIBLY},
    {"meshgrid.indexing", grid, NULL, SHARES_IRREVERSIBLY},
    {0},
};
