/* Comparisons, booleans, and choosing between values. */
#include <math.h>

#include "aten/operators.h"

/* Among floats, PyTorch lets a tensor with axes outrank one without, and that a Python number. */
static int float_standing(const call *c, operand o, dtype *type)
{
    record r = record_of(c->frame, o);
    *type = o.kind == OPERAND_TENSOR ? r.type : DTYPE_FLOAT32;
    if (!is_float(r.type))
        return 0;
    return o.kind != OPERAND_TENSOR ? 1 : 2 + (r.shape.rank > 0);
}

/* The result's type is bool, and so does not say in which the operands meet. */
static dtype common_type(const call *c, operand x, operand y)
{
    dtype first = DTYPE_UNKNOWN;
    dtype second = DTYPE_UNKNOWN;
    int lead = float_standing(c, x, &first) - float_standing(c, y, &second);
    if (!is_float(record_of(c->frame, x).type) && !is_float(record_of(c->frame, y).type))
        return DTYPE_INT64;
    if (x.kind != OPERAND_TENSOR && y.kind != OPERAND_TENSOR)
        return DTYPE_FLOAT64;
    if (lead == 0)
        return first == second ? first : DTYPE_FLOAT64;
    return lead > 0 ? first : second;
}

static value *compare(builder *b, call *c)
{
    dtype type = common_type(c, arg_at(c, 0), arg_at(c, 1));
    value *x = arg_as(c, arg_at(c, 0), type);
    return op_binary(b, c->op->detail, x, arg_as(c, arg_at(c, 1), type));
}

static value *differ(builder *b, call *c)
{
    return op_unary(b, "Not", compare(b, c));
}

static value *logical(builder *b, call *c)
{
    value *x = arg_as(c, arg_at(c, 0), DTYPE_BOOL);
    return op_binary(b, c->op->detail, x, arg_as(c, arg_at(c, 1), DTYPE_BOOL));
}

static value *logical_not(builder *b, call *c)
{
    return op_unary(b, "Not", arg_as(c, arg_at(c, 0), DTYPE_BOOL));
}

static value *bitwise(builder *b, call *c)
{
    if (c->type == DTYPE_BOOL)
        return logical(b, c);
    value *x = arg_as(c, arg_at(c, 0), c->type);
    value *y = arg_as(c, arg_at(c, 1), c->type);
    return call_needs_opset(c, 18) ? op_binary(b, build_text(b, "Bitwise%s", c->op->detail), x, y)
                                   : NULL;
}

static value *bitwise_not(builder *b, call *c)
{
    if (c->type == DTYPE_BOOL)
        return logical_not(b, c);
    return from_number(b, "Sub", -1, arg_as(c, arg_at(c, 0), roomy(c->type)));
}

static value *as_float(builder *b, value *x)
{
    return is_float(x->type) ? x : op_cast(b, x, DTYPE_FLOAT32);
}

static value *is_nan(builder *b, call *c)
{
    return op_unary(b, "IsNaN", as_float(b, arg_self(c)));
}

static value *compare_with_infinity(builder *b, call *c)
{
    return with_number(b, c->op->detail, op_unary(b, "Abs", as_float(b, arg_self(c))), INFINITY);
}

static value *where(builder *b, call *c)
{
    value *condition = arg_self(c);
    value *if_true = arg_as(c, arg_at(c, 1), c->type);
    return emit_where(b, condition, if_true, arg_as(c, arg_at(c, 2), c->type));
}

static value *masked_fill(builder *b, call *c)
{
    value *x = arg_self(c);
    value *mask = arg_tensor(c, "mask");
    return emit_where(b, mask, arg_as(c, arg(c, "value"), c->type), x);
}

const aten_operator aten_logic[] = {
    {"eq.Scalar eq.Tensor _operator.eq", compare, "Equal"},
    {"ne.Scalar ne.Tensor _operator.ne", differ, "Equal"},
    {"lt.Scalar lt.Tensor _operator.lt", compare, "Less"},
    {"le.Scalar le.Tensor _operator.le", compare, "LessOrEqual"},
    {"gt.Scalar gt.Tensor _operator.gt", compare, "Greater"},
    {"ge.Scalar ge.Tensor _operator.ge", compare, "GreaterOrEqual"},
    {"logical_and", logical, "And"},
    {"logical_or", logical, "Or"},
    {"logical_xor", logical, "Xor"},
    {"logical_not torch.sym_not", logical_not},
    {"bitwise_and.Tensor bitwise_and.Scalar __and__.Tensor __and__.Scalar _operator.and_", bitwise,
     "And"},
    {"bitwise_or.Tensor __or__.Tensor _operator.or_", bitwise, "Or"},
    {"bitwise_xor.Tensor __xor__.Tensor", bitwise, "Xor"},
    {"bitwise_not", bitwise_not},
    {"isnan", is_nan},
    {"isinf", compare_with_infinity, "Equal"},
    {"isfinite", compare_with_infinity, "Less"},
    {"where.self where.Scalar where.ScalarSelf where.ScalarOther", where},
    {"masked_fill.Scalar masked_fill.Tensor", masked_fill},
    {0},
};
