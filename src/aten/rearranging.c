/* Copies in another arrangement: joined, repeated, flipped or padded. */
#include "aten/operators.h"
#include "base/text.h"

static value *copy_into(builder *b, call *c)
{
    value *x = arg_self(c);
    return emit_expand_as(b, arg_as(c, arg(c, "src"), c->type), x);
}

/* An empty vector may be joined to a tensor of any rank. */
static value *concatenate(builder *b, call *c)
{
    value_list given = arg_values(c, "tensors", c->type);
    value **parts = call_values(c, given.count);
    size_t count = 0;
    for (size_t i = 0; parts && i < given.count; i++) {
        if (given.items[i]->shape.rank == c->shape.rank)
            parts[count++] = given.items[i];
    }
    return op_concat(b, (value_list){parts, count}, arg_axis(c, "dim", 0, c->shape.rank));
}

static value *stack(builder *b, call *c)
{
    int axis = arg_axis(c, "dim", 0, c->shape.rank);
    value_list given = arg_values(c, "tensors", c->type);
    value **parts = call_values(c, given.count);
    for (size_t i = 0; parts && i < given.count; i++)
        parts[i] = op_unsqueeze(b, given.items[i], INTS(axis));
    return op_concat(b, (value_list){parts, parts ? given.count : 0}, axis);
}

static value *repeat(builder *b, call *c)
{
    value *x = arg_self(c);
    value_list given = arg_values(c, c->op->detail, DTYPE_INT64);
    extent added = axes_between(0, c->shape.rank - x->shape.rank);
    x = added.rank > 0 ? op_unsqueeze(b, x, ints_of(&added)) : x;
    size_list counts = {0};
    for (size_t i = given.count; i < (size_t)c->shape.rank; i++)
        sizes_append(&counts, build_int(b, 1));
    for (size_t i = 0; i < given.count; i++)
        sizes_append(&counts, given.items[i]);
    return op_binary(b, "Tile", x, emit_vector(b, (value_list){counts.items, counts.count}));
}

static value *repeat_each(builder *b, call *c)
{
    value *x = arg_self(c);
    arg(c, "output_size");
    x = arg_is_given(c, "dim") ? x : op_reshape(b, x, INTS(-1));
    int axis = arg_axis(c, "dim", 0, c->shape.rank);
    return emit_repeat_each(b, x, axis, arg_as(c, arg(c, "repeats"), DTYPE_INT64));
}

static value *flip(builder *b, call *c)
{
    value *x = arg_self(c);
    extent axes = arg_axes(c, "dims", c->shape.rank);
    for (int i = 0; i < axes.rank; i++) {
        value *back = build_int(b, -1);
        x = emit_slice(b, x, (int)axes.dims[i], back, build_int(b, INT64_MIN + 1), back);
    }
    return x;
}

static value *roll(builder *b, call *c)
{
    value *whole = arg_self(c);
    extent axes = arg_axes(c, "dims", c->shape.rank);
    value_list shifts = arg_values(c, "shifts", DTYPE_INT64);
    value *x = axes.rank > 0 ? whole : op_reshape(b, whole, INTS(-1));
    for (size_t i = 0; i < min_size(shifts.count, MAX_RANK); i++) {
        int axis = (int)axes.dims[i];
        value *back = op_unary(b, "Neg", shifts.items[i]);
        value *cut = op_binary(b, "Mod", back, op_size(b, x, axis));
        value *tail = emit_slice(b, x, axis, cut, NULL, NULL);
        x = op_concat(b, VALUES(tail, emit_slice(b, x, axis, NULL, cut, NULL)), axis);
    }
    return axes.rank > 0 ? x : emit_reshape(b, x, op_unary(b, "Shape", whole));
}

static value *pad_circularly(builder *b, value *x, int axis, value *before, value *after)
{
    value *size = op_size(b, x, axis);
    value *places = emit_range(b, op_add(b, op_add(b, size, before), after));
    return op_gather(b, x, op_binary(b, "Mod", op_sub(b, places, before), size), axis);
}

/* PyTorch lists both sides of the last axis first, and ONNX all beginnings and then all ends. */
static value *pad(builder *b, call *c)
{
    size_t rank = (size_t)c->shape.rank;
    const char *mode = arg_string(c, "mode", c->op->detail);
    value *x = arg_as(c, arg_at(c, 0), roomy(c->type));
    value_list given = arg_values(c, arg_is_given(c, "pad") ? "pad" : "padding", DTYPE_INT64);
    value *fill = arg_optional(c, "value", x->type);
    value *widths[2 * MAX_RANK];
    for (size_t axis = 0; axis < rank; axis++) {
        size_t at = 2 * (rank - 1 - axis);
        widths[axis] = at + 1 < given.count ? given.items[at] : build_int(b, 0);
        widths[rank + axis] = at + 1 < given.count ? given.items[at + 1] : build_int(b, 0);
        if (text_equal(mode, "circular") && at + 1 < given.count)
            x = pad_circularly(b, x, (int)axis, widths[axis], widths[rank + axis]);
    }
    if (text_equal(mode, "circular"))
        return x;
    attribute how = {"mode", ATTRIBUTE_STRING, .string = "constant"};
    if (!text_equal(mode, "constant"))
        how.string = text_equal(mode, "reflect") ? "reflect" : "edge";
    value *inputs[] = {x, emit_vector(b, (value_list){widths, 2 * rank}), fill};
    return build_op(b, "Pad", (value_list){inputs, fill ? 3 : 2}, ATTRIBUTES(how));
}

static value *triangle(builder *b, call *c)
{
    value *x = arg_as(c, arg_at(c, 0), is_float(c->type) ? c->type : DTYPE_INT64);
    value *offset = arg_optional(c, "diagonal", DTYPE_INT64);
    offset = offset ? offset : build_int(b, 0);
    return build_op(b, "Trilu", VALUES(x, offset),
                    ATTRIBUTES(INT_ATTRIBUTE("upper", c->op->detail != NULL)));
}

static value *shuffle_pixels(builder *b, call *c)
{
    value *x = arg_self(c);
    attribute block = INT_ATTRIBUTE("blocksize", arg_int(c, "upscale_factor", 1));
    if (c->shape.rank > 4)
        return call_refuse(c, "with more than four axes");
    value *spread = build_op(b, "DepthToSpace", VALUES(add_batch(b, x, 4)),
                             ATTRIBUTES(block, {"mode", ATTRIBUTE_STRING, .string = "CRD"}));
    return drop_batch(b, spread, x, 4);
}

const aten_operator aten_rearranging[] = {
    {"clone _to_copy", aten_same, NULL, SHARES_NOTHING_BUT_MOVES},
    {"copy", copy_into},
    {"cat concat", concatenate},
    {"stack", stack},
    {"repeat", repeat, "repeats", SHARES_NOTHING_BUT_MOVES},
    {"tile", repeat, "dims", SHARES_NOTHING_BUT_MOVES},
    {"repeat_interleave.self_int", repeat_each, NULL, SHARES_NOTHING_BUT_MOVES},
    {"flip", flip, NULL, SHARES_NOTHING_BUT_MOVES},
    {"roll", roll, NULL, SHARES_NOTHING_BUT_MOVES},
    {"pad constant_pad_nd", pad, "constant"},
    {"reflection_pad1d reflection_pad2d", pad, "reflect"},
    {"replication_pad1d replication_pad2d", pad, "replicate"},
    {"tril", triangle},
    {"triu", triangle, "upper"},
    {"pixel_shuffle", shuffle_pixels},
    {0},
};
