/* Arithmetic on tensors and on sizes. Operands go by position, and in the result's type. */
#include "aten/operators.h"
#include "base/text.h"

static value *scaled_by(builder *b, call *c, value *x, const char *factor)
{
    operand o = arg(c, factor);
    bool is_one = o.kind == OPERAND_NONE || (o.kind == OPERAND_LITERAL && o.real == 1);
    return is_one ? x : op_mul(b, x, arg_as(c, o, x->type));
}

static value *binary(builder *b, call *c)
{
    value *x = arg_roomy(c, 0);
    return op_binary(b, c->op->detail, x, scaled_by(b, c, arg_roomy(c, 1), "alpha"));
}

static value *subtract_from(builder *b, call *c)
{
    value *x = scaled_by(b, c, arg_roomy(c, 0), "alpha");
    return op_sub(b, arg_roomy(c, 1), x);
}

static value *truncated_remainder(builder *b, value *x, value *y)
{
    if (!is_float(x->type)) /* ONNX Runtime's fmod goes through float64 */
        return op_sub(b, x, op_mul(b, op_div(b, x, y), y));
    return build_op(b, "Mod", VALUES(x, y), ATTRIBUTES(INT_ATTRIBUTE("fmod", 1)));
}

/* With the sign of the divisor, as in Python. */
static value *floored_remainder(builder *b, value *x, value *y)
{
    if (!is_float(x->type))
        return op_binary(b, "Mod", x, y);
    value *rest = truncated_remainder(b, x, y);
    value *opposed = with_number(b, "Less", op_mul(b, rest, op_unary(b, "Sign", y)), 0);
    return emit_where(b, opposed, op_add(b, rest, y), rest);
}

static value *remainder_of(builder *b, call *c)
{
    value *x = arg_roomy(c, 0);
    value *y = arg_roomy(c, 1);
    return c->op->detail ? truncated_remainder(b, x, y) : floored_remainder(b, x, y);
}

/* A plain division of sizes is one that shape inference can follow. */
static value *floored_quotient(builder *b, call *c, value *x, value *y)
{
    if (!is_float(x->type) && operand_is_natural(c->frame, arg_at(c, 0)) &&
        operand_is_natural(c->frame, arg_at(c, 1)))
        return op_div(b, x, y);
    value *quotient = op_div(b, op_sub(b, x, floored_remainder(b, x, y)), y);
    return is_float(x->type) ? op_unary(b, "Round", quotient) : quotient;
}

static value *divide(builder *b, call *c)
{
    const char *rounding = arg_string(c, "rounding_mode", c->op->detail);
    value *x = arg_roomy(c, 0);
    value *y = arg_roomy(c, 1);
    if (text_equal(rounding, "floor"))
        return floored_quotient(b, c, x, y);
    value *quotient = op_div(b, x, y);
    return rounding ? emit_truncate(b, quotient) : quotient;
}

static value *add_product(builder *b, call *c)
{
    value *x = arg_roomy(c, 0);
    value *first = arg_roomy(c, 1);
    value *term = op_binary(b, c->op->detail, first, arg_roomy(c, 2));
    return op_add(b, x, scaled_by(b, c, term, "value"));
}

static value *interpolate(builder *b, call *c)
{
    value *start = arg_roomy(c, 0);
    value *span = op_sub(b, arg_roomy(c, 1), start);
    return op_add(b, start, op_mul(b, span, arg_roomy(c, 2)));
}

/* A limit that is left out of Clip is the largest finite number, which would change an infinity. */
static value *clamp(builder *b, call *c)
{
    value *x = arg_roomy(c, 0);
    value *least = arg_optional(c, "min", x->type);
    value *most = arg_optional(c, "max", x->type);
    if (least && most && least->constant && most->constant && least->shape.rank == 0 &&
        most->shape.rank == 0 && x->type == DTYPE_FLOAT32)
        return build_op(b, "Clip", VALUES(x, least, most), NO_ATTRIBUTES);
    x = least ? op_binary(b, "Max", x, least) : x;
    return most ? op_binary(b, "Min", x, most) : x;
}

const aten_operator aten_arithmetic[] = {
    {"add.Tensor add.Scalar _operator.add", binary, "Add"},
    {"sub.Tensor sub.Scalar _operator.sub", binary, "Sub"},
    {"mul.Tensor mul.Scalar multiply.Tensor _operator.mul", binary, "Mul"},
    {"pow.Tensor_Scalar pow.Tensor_Tensor pow.Scalar _operator.pow", binary, "Pow"},
    {"maximum max.other torch.sym_max", binary, "Max"},
    {"minimum min.other torch.sym_min", binary, "Min"},
    {"rsub.Scalar rsub.Tensor", subtract_from},
    {"div.Tensor div.Scalar div.Tensor_mode div.Scalar_mode true_divide.Tensor _operator.truediv",
     divide},
    {"floor_divide _operator.floordiv", divide, "floor"},
    {"remainder.Scalar remainder.Tensor _operator.mod", remainder_of},
    {"fmod.Scalar fmod.Tensor", remainder_of, "truncated"},
    {"addcmul", add_product, "Mul"},
    {"addcdiv", add_product, "Div"},
    {"lerp.Scalar lerp.Tensor", interpolate},
    {"clamp clamp.Tensor clip clamp_min clamp_max", clamp},
    {0},
};
