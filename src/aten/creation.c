/* New tensors, sizes, and the checks that export adds. */
#include <math.h>

#include "aten/operators.h"

/* `detail` is the number, where no argument gives it. */
static value *filling(builder *b, call *c)
{
    if (c->op->detail)
        return emit_integer(b, c->type, c->op->detail[0] - '0');
    return arg_as(c, arg(c, arg_is_given(c, "value") ? "value" : "fill_value"), c->type);
}

static value *filled(builder *b, call *c)
{
    arg(c, "self"); /* new_zeros takes only the type from it */
    value *number = filling(b, c);
    return op_binary(b, "Expand", number, arg_sizes(c, "size"));
}

static value *filled_like(builder *b, call *c)
{
    value *number = filling(b, c);
    return emit_expand_as(b, number, arg_self(c));
}

static value *scalar(builder *b, call *c)
{
    (void)b;
    return arg_as(c, arg_at(c, 0), c->type);
}

static value *item(builder *b, call *c)
{
    return emit_reshape_to(b, arg_self(c), &(size_list){0});
}

/* ONNX Runtime's Range adds up its steps, and so would add up their rounding. */
static value *arange(builder *b, call *c)
{
    bool is_whole = !is_float(record_of(c->frame, arg(c, "start")).type) &&
                    !is_float(record_of(c->frame, arg(c, "end")).type) &&
                    !is_float(record_of(c->frame, arg(c, "step")).type);
    dtype type = is_whole ? DTYPE_INT64 : DTYPE_FLOAT64;
    value *start = arg_optional(c, "start", type);
    start = start ? start : emit_number(b, type, 0);
    value *end = arg_as(c, arg(c, "end"), type);
    value *step = arg_optional(c, "step", type);
    step = step ? step : emit_number(b, type, 1);
    if (is_whole)
        return build_op(b, "Range", VALUES(start, end, step), NO_ATTRIBUTES);
    value *steps = op_div(b, op_sub(b, end, start), step);
    value *count = op_cast(b, op_unary(b, "Ceil", steps), DTYPE_INT64);
    return op_add(b, start, op_mul(b, op_cast(b, emit_range(b, count), type), step));
}

/* From 0 to 1 in `count` numbers, or to just short of it. */
static value *fractions(builder *b, value *count, bool reaches_one)
{
    value *steps = with_number(b, "Max", with_number(b, "Sub", count, reaches_one), 1);
    steps = op_cast(b, steps, DTYPE_FLOAT64);
    return op_div(b, op_cast(b, emit_range(b, count), DTYPE_FLOAT64), steps);
}

static value *linspace(builder *b, call *c)
{
    value *start = arg_as(c, arg(c, "start"), DTYPE_FLOAT64);
    value *span = op_sub(b, arg_as(c, arg(c, "end"), DTYPE_FLOAT64), start);
    value *along = fractions(b, arg_as(c, arg(c, "steps"), DTYPE_INT64), true);
    return op_add(b, start, op_mul(b, along, span));
}

static value *cosine_window(builder *b, call *c)
{
    double level = c->op->detail ? 0.54 : 0.5;
    value *length = arg_as(c, arg(c, "window_length"), DTYPE_INT64);
    value *along = fractions(b, length, !arg_bool(c, "periodic", true));
    value *angles = op_cast(b, with_number(b, "Mul", along, 2 * M_PI), DTYPE_FLOAT32);
    return from_number(b, "Sub", level,
                       with_number(b, "Mul", op_unary(b, "Cos", angles), 1 - level));
}

static value *matches_of(builder *b, value *ids, value *count)
{
    value *column = op_unsqueeze(b, ids, INTS(-1));
    return op_binary(b, "Equal", column, emit_range(b, count));
}

static value *eye(builder *b, call *c)
{
    value *rows = arg_as(c, arg(c, "n"), DTYPE_INT64);
    value *columns = arg_optional(c, "m", DTYPE_INT64);
    return matches_of(b, emit_range(b, rows), columns ? columns : rows);
}

static value *one_hot(builder *b, call *c)
{
    operand classes = arg(c, "num_classes");
    if (classes.kind != OPERAND_SYMBOL && classes.integer <= 0)
        return call_refuse(c, "without num_classes");
    value *ids = arg_self(c);
    return matches_of(b, ids, arg_as(c, classes, DTYPE_INT64));
}

static value *size_along(builder *b, call *c)
{
    value *x = arg_self(c);
    return op_size(b, x, arg_axis(c, "dim", 0, x->shape.rank));
}

const aten_operator aten_creation[] = {
    {"zeros new_zeros empty.memory_format empty_permuted new_empty", filled, "0"},
    {"ones new_ones", filled, "1"},
    {"full new_full", filled},
    {"zeros_like empty_like zero", filled_like, "0"},
    {"ones_like", filled_like, "1"},
    {"full_like fill.Scalar fill.Tensor", filled_like},
    {"scalar_tensor torch.sym_float", scalar},
    {"item _local_scalar_dense", item},
    {"arange arange.start arange.start_step", arange},
    {"linspace", linspace},
    {"hann_window hann_window.periodic", cosine_window},
    {"hamming_window hamming_window.periodic", cosine_window, "Hamming"},
    {"eye eye.m", eye},
    {"one_hot", one_hot},
    {"sym_size.int", size_along},
    {"_assert_tensor_metadata _assert_scalar _assert_async.msg sym_constrain_range_for_size"},
    {0},
};
