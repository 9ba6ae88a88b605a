#include "ops/floor.h"

#include "ops/operators.h"

#include <math.h>
#include <string.h>

/* The other input of `v`'s producer, if that is `op` with about `number` as its second input. */
static const value *operand(const value *v, const char *op, float number)
{
    const value *second = producer_input(v, op, 1);
    const tensor *t = second ? second->constant : NULL;
    if (!t || !t->bytes || t->type != DTYPE_FLOAT32 || tensor_count(t) != 1)
        return NULL;
    float found = 0;
    memcpy(&found, t->bytes, sizeof found);
    return fabsf(found - number) < 1e-6F ? node_input(v->producer, 0) : NULL;
}

/* x * (erf(x / sqrt 2) + 1) * 0.5 */
static value *erf_gelu_input(const value *v)
{
    const value *product = operand(v, "Mul", 0.5F);
    value *x = producer_input(product, "Mul", 0);
    const value *inner =
        producer_input(operand(producer_input(product, "Mul", 1), "Add", 1), "Erf", 0);
    return x && operand(inner, "Div", (float)M_SQRT2) == x ? x : NULL;
}

value *exact_gelu_input(const value *v)
{
    if (!node_is(v->producer, "Gelu"))
        return erf_gelu_input(v);
    return node_attribute(v->producer, "approximate", ATTRIBUTE_STRING)
               ? NULL
               : node_input(v->producer, 0);
}

/* x * 0.5 * (tanh((x + x^3 * 0.044715) * sqrt(2 / pi)) + 1) */
static bool is_tanh_gelu(const value *v)
{
    const value *x = operand(producer_input(v, "Mul", 0), "Mul", 0.5F);
    const value *inner = producer_input(operand(producer_input(v, "Mul", 1), "Add", 1), "Tanh", 0);
    const value *sum = operand(inner, "Mul", (float)sqrt(M_2_PI));
    const value *cube = operand(producer_input(sum, "Add", 1), "Mul", 0.044715F);
    return x && producer_input(sum, "Add", 0) == x && operand(cube, "Pow", 3) == x;
}

/* The largest element of a constant whose elements are all positive; else 0. */
static float largest_factor(const value *v)
{
    const tensor *t = v ? v->constant : NULL;
    float largest = 0;
    for (size_t i = 0; t && t->bytes && t->type == DTYPE_FLOAT32 && i < tensor_count(t); i++) {
        float factor = ((const float *)t->bytes)[i];
        if (!(factor > 0))
            return 0;
        largest = fmaxf(largest, factor);
    }
    return largest;
}

static bool activation_floor(const value *v, float *lowest)
{
    bool is_gelu = node_is(v->producer, "Gelu") || erf_gelu_input(v) || is_tanh_gelu(v);
    *lowest = is_gelu ? -0.1701F : 0;
    return is_gelu || node_is(v->producer, "Relu");
}

bool value_floor(const value *v, float *lowest)
{
    if (activation_floor(v, lowest))
        return true;
    float factor = largest_factor(producer_input(v, "Mul", 1));
    bool found = factor > 0 && activation_floor(producer_input(v, "Mul", 0), lowest);
    *lowest = found ? *lowest * factor : 0;
    return found;
}
