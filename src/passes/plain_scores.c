/* The product of queries and keys: both come with their heads first and unscaled, the keys are
 * then transposed, and one factor follows. */
#include "base/text.h"
#include "build/ops.h"
#include "passes/plain_rules.h"

enum { MOST_STEPS_TO_SOFTMAX = 4 };

/* Factors this near to 1 stay far from overflow wherever they are applied. */
static bool is_moderate(double factor)
{
    return factor >= 0x1p-10 && factor <= 0x1p10;
}

value *scaled_from(const value *v, double *factor)
{
    const node *n = v ? v->producer : NULL;
    size_t sides = node_is(n, "Mul") ? 2 : node_is(n, "Div");
    for (size_t i = 0; i < sides; i++) {
        value *x = node_input(n, i);
        double number = 0;
        if (x && scalar_beside(node_input(n, 1 - i), x, &number) && is_moderate(number)) {
            *factor *= node_is(n, "Mul") ? number : 1 / number;
            return x;
        }
    }
    return NULL;
}

static value *unscaled(value *v, double *factor)
{
    value *x = value_only_reader(v) ? scaled_from(v, factor) : NULL;
    return x ? x : v;
}

static bool leads_to_softmax(const node *n)
{
    for (int i = 0; i < MOST_STEPS_TO_SOFTMAX; i++) {
        n = n->output_count == 1 && n->outputs[0] ? value_only_reader(n->outputs[0]) : NULL;
        if (!n || !text_in(n->op, TEXTS("Add", "Mul", "Div", "Where")))
            return node_is(n, "Softmax");
    }
    return false;
}

/* The keys as [batch, heads, sequence, size]; NULL if `turned` is no Transpose of such. */
static value *keys_by_head(builder *b, const value *turned, double *factor)
{
    const node *n = value_only_reader(turned) ? turned->producer : NULL;
    if (transposes_to(n, INTS(0, 1, 3, 2)))
        return unscaled(node_input(n, 0), factor);
    if (transposes_to(n, INTS(0, 2, 3, 1)))
        return op_transpose(b, node_input(n, 0), INTS(0, 2, 1, 3));
    return NULL;
}

bool plain_scores(builder *b, node *n)
{
    value *scores = n->outputs[0];
    if (!node_is(n, "MatMul") || !node_input(n, 1) || scores->type != DTYPE_FLOAT32 ||
        !leads_to_softmax(n))
        return false;
    double factor = 1;
    value *queries = unscaled(node_input(n, 0), &factor);
    value *keys = keys_by_head(b, unscaled(node_input(n, 1), &factor), &factor);
    if (!keys)
        return false;
    value *next = value_only_reader(scores)->outputs[0];
    double later = 1;
    if (next && scaled_from(next, &later) == scores) {
        scores = next;
        factor *= later;
    }
    value *product = op_matmul(b, queries, op_transpose(b, keys, INTS(0, 1, 3, 2)));
    pass_replace(b, scores,
                 factor == 1 ? product : op_with_float(b, "Mul", product, (float)factor));
    return true;
}
