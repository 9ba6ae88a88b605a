/* Activations, in float32, and dropout. */
#include "aten/operators.h"
#include "base/text.h"
#include "nn/activation.h"

static value *plain(builder *b, call *c)
{
    return op_unary(b, c->op->detail, arg_floats(c));
}

static value *relu(builder *b, call *c)
{
    value *x = arg_as(c, arg_at(c, 0), roomy(c->type));
    return is_float(x->type) ? nn_relu(b, x) : with_number(b, "Max", x, 0);
}

static value *gelu(builder *b, call *c)
{
    bool with_tanh = text_equal(arg_string(c, "approximate", "none"), "tanh");
    return (with_tanh ? nn_gelu_tanh : nn_gelu)(b, arg_floats(c));
}

static value *silu(builder *b, call *c)
{
    return nn_silu(b, arg_floats(c));
}

static value *mish(builder *b, call *c)
{
    return nn_mish(b, arg_floats(c));
}

static value *with_alpha(builder *b, const char *op, value *x, double alpha)
{
    return build_op(b, op, VALUES(x), ATTRIBUTES(FLOAT_ATTRIBUTE("alpha", (float)alpha)));
}

static value *leaky_relu(builder *b, call *c)
{
    return with_alpha(b, "LeakyRelu", arg_floats(c), arg_number(c, "negative_slope", 0.01));
}

/* `input_scale` acts on the negative side alone. */
static value *elu_of(builder *b, value *x, double alpha, double input_scale)
{
    x = input_scale == 1 ? x : with_alpha(b, "LeakyRelu", x, input_scale);
    return with_alpha(b, "Elu", x, alpha);
}

static value *elu(builder *b, call *c)
{
    value *unscaled =
        elu_of(b, arg_floats(c), arg_number(c, "alpha", 1), arg_number(c, "input_scale", 1));
    return with_number(b, "Mul", unscaled, arg_number(c, "scale", 1));
}

static value *celu(builder *b, call *c)
{
    return with_alpha(b, "Celu", arg_floats(c), arg_number(c, "alpha", 1));
}

static value *prelu(builder *b, call *c)
{
    int rank = c->shape.rank;
    value *x = arg_floats(c);
    value *slopes = op_reshape(b, arg_as(c, arg(c, "weight"), DTYPE_FLOAT32), INTS(-1));
    return op_binary(b, "PRelu", x, emit_followed_by(b, slopes, rank - 2));
}

static value *clip(builder *b, value *x, double least, double most)
{
    value *low = build_float(b, (float)least);
    return build_op(b, "Clip", VALUES(x, low, build_float(b, (float)most)), NO_ATTRIBUTES);
}

static value *hard_tanh(builder *b, call *c)
{
    return clip(b, arg_floats(c), arg_number(c, "min_val", -1), arg_number(c, "max_val", 1));
}

static value *relu6(builder *b, call *c)
{
    return clip(b, arg_floats(c), 0, 6);
}

static value *hard_sigmoid(builder *b, call *c)
{
    return with_alpha(b, "HardSigmoid", arg_floats(c), 1.0 / 6);
}

static value *softplus(builder *b, call *c)
{
    double beta = arg_number(c, "beta", 1);
    value *x = arg_floats(c);
    value *scaled = with_number(b, "Mul", x, beta);
    value *soft = with_number(b, "Div", op_unary(b, "Softplus", scaled), beta);
    return emit_where(b, with_number(b, "Greater", scaled, arg_number(c, "threshold", 20)), x,
                      soft);
}

static value *log_sigmoid(builder *b, call *c)
{
    return op_unary(b, "Neg", op_unary(b, "Softplus", op_unary(b, "Neg", arg_floats(c))));
}

static value *threshold(builder *b, call *c)
{
    value *x = arg_floats(c);
    value *low = with_number(b, "LessOrEqual", x, arg_number(c, "threshold", 0));
    return emit_where(b, low, arg_as(c, arg(c, "value"), DTYPE_FLOAT32), x);
}

static value *gated(builder *b, call *c)
{
    int axis = arg_axis(c, "dim", -1, c->shape.rank);
    value *x = arg_floats(c);
    value *half = with_number(b, "Div", op_size(b, x, axis), 2);
    value *gate = op_unary(b, "Sigmoid", emit_slice(b, x, axis, half, NULL, NULL));
    return op_mul(b, emit_slice(b, x, axis, NULL, half, NULL), gate);
}

static value *softmax(builder *b, call *c)
{
    int axis = arg_axis(c, "dim", -1, c->shape.rank);
    value *x = arg_as(c, arg_at(c, 0), c->type);
    return build_op(b, c->op->detail, VALUES(x), ATTRIBUTES(INT_ATTRIBUTE("axis", axis)));
}

static value *safe_softmax(builder *b, call *c)
{
    return emit_zero_for_nan(b, softmax(b, c));
}

static value *dropout(builder *b, call *c)
{
    (void)b;
    bool drops = arg_number(c, "p", 0) > 0;
    return arg_bool(c, "train", true) && drops ? call_refuse(c, "in training mode") : arg_self(c);
}

const aten_operator aten_activations[] = {
    {"relu", relu},
    {"sigmoid", plain, "Sigmoid"},
    {"tanh", plain, "Tanh"},
    {"selu", plain, "Selu"},
    {"hardswish", plain, "HardSwish"},
    {"gelu", gelu},
    {"silu", silu},
    {"mish", mish},
    {"leaky_relu", leaky_relu},
    {"elu", elu},
    {"celu", celu},
    {"prelu", prelu},
    {"hardtanh", hard_tanh},
    {"relu6", relu6},
    {"hardsigmoid", hard_sigmoid},
    {"softplus", softplus},
    {"log_sigmoid", log_sigmoid},
    {"threshold", threshold},
    {"glu", gated},
    {"softmax.int _softmax", softmax, "Softmax"},
    {"log_softmax.int _log_softmax", softmax, "LogSoftmax"},
    {"_safe_softmax", safe_softmax, "Softmax"},
    {"dropout feature_dropout alpha_dropout", dropout, NULL, SHARES_ALWAYS},
    {0},
};
