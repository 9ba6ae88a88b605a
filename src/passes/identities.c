/* Removes nodes that give back one of their inputs. */
#include "base/text.h"
#include "ops/evaluate.h"
#include "passes/simplify.h"

static bool holds_only(const value *v, double wanted)
{
    double number = 0;
    return evaluate_uniform(v, &number) && number == wanted;
}

/* Whether broadcasting `x` with these dimensions is certain to leave its shape as it is. */
static bool absorbs(const value *x, const dim *dims, int rank)
{
    bool ok = rank == 0 || (rank > 0 && rank <= x->shape.rank);
    for (int i = 0; ok && i < rank; i++)
        ok = dim_is(dims[i], 1) || dim_same(dims[i], shape_from_end(&x->shape, i - rank));
    return ok;
}

static bool absorbs_value(const value *x, const value *other)
{
    return x && other && absorbs(x, other->shape.dims, other->shape.rank);
}

static value *beside_neutral(const node *n, double neutral, bool either_side)
{
    for (size_t i = 0; n->input_count == 2 && i <= either_side; i++) {
        const value *other = node_input(n, 1 - i);
        if (absorbs_value(node_input(n, i), other) && holds_only(other, neutral))
            return node_input(n, i);
    }
    return NULL;
}

static value *chosen(const node *where)
{
    double condition = 0;
    if (!evaluate_uniform(node_input(where, 0), &condition))
        return NULL;
    value *x = node_input(where, condition != 0 ? 1 : 2);
    const value *other = node_input(where, condition != 0 ? 2 : 1);
    return absorbs_value(x, node_input(where, 0)) && absorbs_value(x, other) ? x : NULL;
}

static bool only_reshapes(const node *n)
{
    return n && !n->domain[0] &&
           text_in(n->op, TEXTS("Reshape", "Flatten", "Squeeze", "Unsqueeze"));
}

/* The input, or the one before it, if that has the result's shape. */
static value *already_shaped(const node *n)
{
    value *x = node_input(n, 0);
    value *earlier = only_reshapes(x->producer) ? node_input(x->producer, 0) : NULL;
    if (earlier && shape_same(&earlier->shape, &n->outputs[0]->shape))
        return earlier;
    return shape_same(&x->shape, &n->outputs[0]->shape) ? x : NULL;
}

static bool keeps_order(const node *transpose)
{
    extent order;
    const attribute *given = node_attribute(transpose, "perm", ATTRIBUTE_INTS);
    int rank = given && given->integers.count > 0 && given->integers.count <= MAX_RANK
                   ? (int)given->integers.count
                   : node_input(transpose, 0)->shape.rank;
    bool ok = evaluate_order(transpose, rank, &order);
    for (int i = 0; ok && i < rank; i++)
        ok = order.dims[i] == i;
    return ok;
}

static bool pads_nothing(const node *pad)
{
    const attribute *given = node_attribute(pad, "pads", ATTRIBUTE_INTS);
    bool ok = given || holds_only(node_input(pad, 1), 0);
    for (size_t i = 0; given && ok && i < given->integers.count; i++)
        ok = given->integers.items[i] == 0;
    return ok;
}

static bool drops_nothing(const node *dropout)
{
    bool mask_is_read =
        dropout->output_count > 1 && dropout->outputs[1] && dropout->outputs[1]->uses;
    return !mask_is_read && (!node_input(dropout, 2) || holds_only(node_input(dropout, 2), 0));
}

static bool gives_first_input(const node *n)
{
    const value *x = node_input(n, 0);
    const value *second = node_input(n, 1);
    if (text_in(n->op, TEXTS("Identity", "Concat", "Sum", "Mean", "Max", "Min")))
        return n->input_count == 1;
    if (node_is(n, "Cast"))
        return x->type != DTYPE_UNKNOWN && node_int(n, "to", DTYPE_UNKNOWN) == x->type;
    if (node_is(n, "CastLike"))
        return second && x->type != DTYPE_UNKNOWN && second->type == x->type;
    if (node_is(n, "Expand"))
        return known_contents(second) >= 0 && absorbs(x, second->contents, known_contents(second));
    if (node_is(n, "Slice"))
        return shape_same(&x->shape, &n->outputs[0]->shape) &&
               (!node_input(n, 4) || holds_only(node_input(n, 4), 1));
    return (node_is(n, "Split") && n->output_count == 1) ||
           (node_is(n, "Tile") && holds_only(second, 1)) ||
           (node_is(n, "Transpose") && keeps_order(n)) || (node_is(n, "Pad") && pads_nothing(n)) ||
           (node_is(n, "Dropout") && drops_nothing(n));
}

static value *same_value(const node *n)
{
    if (only_reshapes(n))
        return already_shaped(n);
    if (text_in(n->op, TEXTS("Add", "Or", "Sub")))
        return beside_neutral(n, 0, !node_is(n, "Sub"));
    if (text_in(n->op, TEXTS("Mul", "And", "Div")))
        return beside_neutral(n, 1, !node_is(n, "Div"));
    if (node_is(n, "Where"))
        return chosen(n);
    return gives_first_input(n) ? node_input(n, 0) : NULL;
}

bool remove_identity(builder *b, node *n)
{
    value *same = same_value(n);
    if (same)
        pass_replace(b, n->outputs[0], same);
    return same != NULL;
}
