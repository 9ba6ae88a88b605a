/* A mask becomes a small bias that is added to the scores and broadcasts over them. */
#include <float.h>
#include <math.h>

#include "base/text.h"
#include "build/ops.h"
#include "ops/evaluate.h"
#include "passes/plain_rules.h"

enum { MOST_INPUTS = 3, DEEPEST_BIAS = 8 };

/* Not every elementwise operator broadcasts all its inputs, as PRelu and Clip do not. */
static bool broadcasts_freely(const node *n)
{
    return !n->domain[0] && n->input_count <= MOST_INPUTS &&
           text_in(n->op, TEXTS("Add", "Sub", "Mul", "Min", "Max", "Neg", "Cast", "Where", "Not",
                                "And", "Or", "Equal", "Less", "Greater"));
}

/* Computes on what an Expand was given. The Expand then follows the node, or is not needed because
 * another operand has the whole shape. */
bool plain_expand(builder *b, node *n)
{
    value *inputs[MOST_INPUTS];
    value *target = NULL;
    for (size_t i = 0; broadcasts_freely(n) && i < n->input_count; i++) {
        const node *expand = made_by(node_input(n, i), "Expand");
        if (!target && expand)
            target = node_input(expand, 1);
        bool is_expanded = expand && node_input(expand, 1) == target;
        inputs[i] = is_expanded ? node_input(expand, 0) : node_input(n, i);
        if (!inputs[i])
            return false;
    }
    const node *smaller = target ? build_like(b, n, inputs) : NULL;
    if (!smaller)
        return false;
    value *result = smaller->outputs[0];
    /* The shape that a file declares for an output may be wrong. */
    if (value_is_output(n->outputs[0]) || !shape_same(&result->shape, &n->outputs[0]->shape)) {
        result = op_binary(b, "Expand", result, target);
        result->shape = n->outputs[0]->shape;
    }
    pass_replace(b, n->outputs[0], result);
    return true;
}

static bool is_scaled_product(const value *v)
{
    double factor = 1;
    const value *unscaled = scaled_from(v, &factor);
    return made_by(unscaled ? unscaled : v, "MatMul") != NULL;
}

/* masked_fill. The lowest number swallows any score that is added to it; -10000 would not. */
bool plain_fill(builder *b, node *n)
{
    for (size_t side = 1; node_is(n, "Where") && read_only_by(n, "Softmax") && side <= 2; side++) {
        value *fill = node_input(n, side);
        value *scores = node_input(n, 3 - side);
        double number = 0;
        if (!is_scaled_product(scores) || !scalar_beside(fill, scores, &number) ||
            !(number <= -FLT_MAX))
            continue;
        value *zero = build_float(b, 0);
        value *bias = build_op(
            b, "Where", VALUES(node_input(n, 0), side == 1 ? fill : zero, side == 1 ? zero : fill),
            NO_ATTRIBUTES);
        pass_replace(b, n->outputs[0], op_add(b, scores, bias));
        return true;
    }
    return false;
}

/* No element of a float32 value is larger than this in size. NaN if nothing is known. */
static double bound_of(const value *v, int depth)
{
    double number = 0;
    if (evaluate_uniform(v, &number))
        return fabs(number);
    const node *n = v && depth > 0 ? v->producer : NULL;
    if (!n || n->domain[0] || !node_input(n, 0))
        return NAN;
    if (node_is(n, "Cast") && holds_integers(node_input(n, 0)))
        return 0x1p64;
    if (text_in(n->op, TEXTS("Expand", "Reshape", "Unsqueeze", "Slice")))
        return bound_of(node_input(n, 0), depth - 1);
    if (!text_in(n->op, TEXTS("Where", "Add", "Sub")))
        return NAN;
    size_t first = node_is(n, "Where");
    /* A sum bounds a choice too. A small term beside the largest float is rounded away. */
    double sum =
        bound_of(node_input(n, first), depth - 1) + bound_of(node_input(n, first + 1), depth - 1);
    return sum > FLT_MAX ? INFINITY : sum;
}

static bool are_finite_scores(const value *v)
{
    const node *sum = made_by(v, "Add");
    for (size_t i = 0; sum && i < 2; i++) {
        if (is_scaled_product(node_input(sum, i)) &&
            bound_of(node_input(sum, 1 - i), DEEPEST_BIAS) <= FLT_MAX)
            return true;
    }
    return is_scaled_product(v);
}

/* Where(IsNaN(p), 0, p) is for rows that minus infinity hides whole. A finite bias leaves none. */
bool plain_nan_guard(builder *b, node *n)
{
    const node *test = node_is(n, "Where") ? made_by(node_input(n, 0), "IsNaN") : NULL;
    value *shares = node_input(n, 2);
    double number = 0;
    if (!test || node_input(test, 0) != shares || !made_by(shares, "Softmax") ||
        !scalar_beside(node_input(n, 1), shares, &number) ||
        !are_finite_scores(node_input(shares->producer, 0)))
        return false;
    pass_replace(b, n->outputs[0], shares);
    return true;
}
