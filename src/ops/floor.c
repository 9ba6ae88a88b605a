#include "ops/floor.h"

#include <math.h>
#include <string.h>

/* The other input of `v`'s producer, if that is `op` with about `number` as its second input. */
static const value *operand(const value *v, const char *op, float number)
{
    const value *second = v && node_is(v->producer, op) ? node_input(v->producer, 1) : NULL;
    const tensor *t = second ? second->constant : NULL;
    if (!t || !t->bytes || t->type != DTYPE_FLOAT32 || tensor_count(t) != 1)
        return NULL;
    float found = 0;
    memcpy(&found, t->bytes, sizeof found);
    return fabsf(found - number) < 1e-6F ? node_input(v->producer, 0) : NULL;
}

/* x * (erf(x / sqrt 2) + 1) * 0.5 */
static bool is_spelled_out_gelu(const value *v)
{
    const value *product = operand(v, "Mul", 0.5F);
    if (!product || !node_is(product->producer, "Mul"))
        return false;
    const value *erf = operand(node_input(product->producer, 1), "Add", 1);
    return erf && node_is(erf->producer, "Erf") &&
           operand(node_input(erf->producer, 0), "Div", (float)M_SQRT2) ==
               node_input(product->producer, 0);
}

bool value_floor(const value *v, float *lowest)
{
    bool is_gelu = node_is(v->producer, "Gelu") || is_spelled_out_gelu(v);
    *lowest = is_gelu ? -0.1701F : 0;
    return is_gelu || node_is(v->producer, "Relu");
}
