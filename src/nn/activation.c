/* The order of the operators is the one that ONNX Runtime fuses. */
#include "nn/activation.h"

#include <math.h>

#include "base/text.h"
#include "build/ops.h"

value *nn_gelu(builder *b, value *x)
{
    if (b->model->opset >= 20)
        return op_unary(b, "Gelu", x);
    value *erf = op_unary(b, "Erf", op_with_float(b, "Div", x, (float)M_SQRT2));
    return op_with_float(b, "Mul", op_mul(b, x, op_with_float(b, "Add", erf, 1)), 0.5F);
}

value *nn_gelu_tanh(builder *b, value *x)
{
    value *half = op_with_float(b, "Mul", x, 0.5F);
    value *cubic = op_with_float(b, "Mul", op_with_float(b, "Pow", x, 3), 0.044715F);
    value *inner = op_with_float(b, "Mul", op_add(b, x, cubic), (float)sqrt(M_2_PI));
    return op_mul(b, half, op_with_float(b, "Add", nn_tanh(b, inner), 1));
}

static value *quick_gelu(builder *b, value *x)
{
    return op_mul(b, x, op_unary(b, "Sigmoid", op_with_float(b, "Mul", x, 1.702F)));
}

value *nn_silu(builder *b, value *x)
{
    return op_mul(b, x, op_unary(b, "Sigmoid", x));
}

value *nn_mish(builder *b, value *x)
{
    return op_mul(b, x, nn_tanh(b, op_unary(b, "Softplus", x)));
}

value *nn_relu(builder *b, value *x)
{
    return op_unary(b, "Relu", x);
}

value *nn_tanh(builder *b, value *x)
{
    return op_unary(b, "Tanh", x);
}

static const struct {
    const char *name;
    activation *build;
} activations[] = {
    {"gelu", nn_gelu},
    {"gelu_python", nn_gelu},
    {"gelu_new", nn_gelu_tanh},
    {"gelu_fast", nn_gelu_tanh},
    {"gelu_accurate", nn_gelu_tanh},
    {"gelu_pytorch_tanh", nn_gelu_tanh},
    {"quick_gelu", quick_gelu},
    {"relu", nn_relu},
    {"silu", nn_silu},
    {"swish", nn_silu},
    {"mish", nn_mish},
    {"tanh", nn_tanh},
};

activation *nn_activation_named(json name, activation *fallback)
{
    const char *wanted = json_as_string(name, NULL);
    if (!wanted)
        return fallback;
    for (size_t i = 0; i < COUNT_OF(activations); i++) {
        if (text_equal(wanted, activations[i].name))
            return activations[i].build;
    }
    buffer known = {0};
    for (size_t i = 0; i < COUNT_OF(activations); i++)
        buffer_list_item(&known, activations[i].name);
    json_complain(name, ERROR_UNSUPPORTED, "is \"%s\", which is not supported\nSupported: %s.",
                  wanted, buffer_text(&known));
    buffer_free(&known);
    return fallback;
}
