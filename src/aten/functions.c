/* Mathematical functions of each element. */
#include <float.h>
#include <math.h>

#include "aten/operators.h"

static value *input_of(call *c)
{
    return arg_as(c, arg_at(c, 0), roomy(c->type));
}

static value *unary(builder *b, call *c)
{
    return op_unary(b, c->op->detail, input_of(c));
}

/* For those that ONNX Runtime has in no other type. */
static value *unary_in_float32(builder *b, call *c)
{
    return op_unary(b, c->op->detail, arg_as(c, arg_at(c, 0), DTYPE_FLOAT32));
}

/* In the input's type: of a size, the result is an integer. */
static value *rounded(builder *b, call *c)
{
    value *x = arg_self(c);
    if (!c->op->detail)
        return emit_truncate(b, x);
    return is_float(x->type) ? op_unary(b, c->op->detail, x) : x;
}

static value *square(builder *b, call *c)
{
    value *x = input_of(c);
    return op_mul(b, x, x);
}

static value *inverse_root(builder *b, call *c)
{
    return op_unary(b, "Reciprocal", op_unary(b, "Sqrt", input_of(c)));
}

static value *log_base_2(builder *b, call *c)
{
    return with_number(b, "Div", op_unary(b, "Log", input_of(c)), M_LN2);
}

static value *log_base_10(builder *b, call *c)
{
    return with_number(b, "Div", op_unary(b, "Log", input_of(c)), M_LN10);
}

static value *power_of_2(builder *b, call *c)
{
    return from_number(b, "Pow", 2, input_of(c));
}

/* Near 0 the plain formula loses its digits, and x + second x^2 + third x^3 has them. */
static value *series_near_zero(builder *b, value *x, value *plain, double second, double third)
{
    value *inner = with_number(b, "Add", with_number(b, "Mul", x, third), second);
    value *series = op_mul(b, x, with_number(b, "Add", op_mul(b, x, inner), 1));
    return emit_where(b, with_number(b, "Less", op_unary(b, "Abs", x), 0.02), series, plain);
}

static value *log_of_one_more(builder *b, call *c)
{
    value *x = input_of(c);
    return series_near_zero(b, x, op_unary(b, "Log", with_number(b, "Add", x, 1)), -0.5, 1.0 / 3);
}

static value *exp_less_one(builder *b, call *c)
{
    value *x = input_of(c);
    return series_near_zero(b, x, with_number(b, "Sub", op_unary(b, "Exp", x), 1), 0.5, 1.0 / 6);
}

static value *arctangent(builder *b, call *c)
{
    value *y = arg_as(c, arg_at(c, 0), DTYPE_FLOAT32);
    return emit_angle(b, y, arg_as(c, arg_at(c, 1), DTYPE_FLOAT32));
}

static value *replace_specials(builder *b, call *c)
{
    value *x = arg_self(c);
    double largest = x->type == DTYPE_FLOAT64 ? DBL_MAX : FLT_MAX;
    const double replacements[] = {arg_number(c, "nan", 0), arg_number(c, "posinf", largest),
                                   arg_number(c, "neginf", -largest)};
    value *result = x;
    for (size_t i = 0; is_float(x->type) && i < COUNT_OF(replacements); i++) {
        value *found = i == 0 ? op_unary(b, "IsNaN", x)
                              : with_number(b, "Equal", x, i == 1 ? INFINITY : -INFINITY);
        result = emit_where(b, found, emit_number(b, x->type, replacements[i]), result);
    }
    return result;
}

const aten_operator aten_functions[] = {
    {"neg _operator.neg", unary, "Neg"},
    {"abs", unary, "Abs"},
    {"sign", unary, "Sign"},
    {"reciprocal", unary, "Reciprocal"},
    {"sqrt torch._sym_sqrt", unary, "Sqrt"},
    {"exp", unary, "Exp"},
    {"log", unary, "Log"},
    {"sin", unary, "Sin"},
    {"cos", unary, "Cos"},
    {"tan", unary_in_float32, "Tan"},
    {"asin", unary_in_float32, "Asin"},
    {"acos", unary_in_float32, "Acos"},
    {"atan", unary_in_float32, "Atan"},
    {"sinh", unary_in_float32, "Sinh"},
    {"cosh", unary_in_float32, "Cosh"},
    {"erf", unary_in_float32, "Erf"},
    {"floor", rounded, "Floor"},
    {"ceil", rounded, "Ceil"},
    {"round", rounded, "Round"},
    {"trunc math.trunc", rounded},
    {"square", square},
    {"rsqrt", inverse_root},
    {"log2", log_base_2},
    {"log10", log_base_10},
    {"exp2", power_of_2},
    {"log1p", log_of_one_more},
    {"expm1", exp_less_one},
    {"atan2", arctangent},
    {"nan_to_num", replace_specials},
    {0},
};
