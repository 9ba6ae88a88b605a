#include "precision/fixed_range.h"

#include <math.h>

#include "base/text.h"

/* The first producer behind those that move numbers, or are linear in them. */
static const node *source_of(const value *x)
{
    const node *n = x ? x->producer : NULL;
    while (n && !n->domain[0]) {
        const value *second = node_input(n, 1);
        bool moves = text_in(n->op, TEXTS("Reshape", "Transpose", "Split"));
        bool is_linear =
            second && second->constant && text_in(n->op, TEXTS("Add", "Mul", "MatMul"));
        if (!moves && !is_linear)
            break;
        n = node_input(n, 0)->producer;
    }
    return n;
}

/* Before opset 17 a norm is spelled out, and ends in a division by a root, a gain and a bias. */
static bool is_norm(const node *n)
{
    return node_is(n, "LayerNormalization") ||
           (node_is(n, "Div") && node_is(node_input(n, 1)->producer, "Sqrt"));
}

bool is_bounded_by_norm(const value *x)
{
    const node *n = source_of(x);
    if (node_is(n, "MatMul") && node_is(node_input(n, 0)->producer, "Softmax"))
        n = source_of(node_input(n, 1));
    return is_norm(n);
}

code_range fixed_range(const channel_statistics *x, const float *factors)
{
    const float room = 1.2F;
    float lowest = 0;
    float highest = 1e-12F;
    for (size_t k = 0; k < x->channels; k++) {
        lowest = fminf(lowest, x->lowest[k] / factors[k]);
        highest = fmaxf(highest, x->highest[k] / factors[k]);
    }
    return (code_range){room * (highest - lowest) / 255,
                        (int)lrintf(-255 * lowest / (highest - lowest))};
}
