/* Finds x * 0.5 * (1 + f(p(x))), with its factors in any order, and makes it one Gelu. f is Erf or
 * Tanh, and p is read as a polynomial, however it is spelled. */
#include <math.h>

#include "passes/simplify.h"

enum { FIRST_OPSET = 20, TERMS = 4, DEEPEST_SPELLING = 6 };

typedef struct polynomial {
    double terms[TERMS]; /* from the constant one up */
} polynomial;

/* False if the degree grows too high. */
static bool multiply(polynomial *into, polynomial by)
{
    polynomial product = {0};
    for (int i = 0; i < TERMS; i++) {
        for (int k = 0; k < TERMS; k++) {
            if (i + k < TERMS)
                product.terms[i + k] += into->terms[i] * by.terms[k];
            else if (into->terms[i] * by.terms[k] != 0)
                return false;
        }
    }
    *into = product;
    return true;
}

static bool read_polynomial(const value *v, const value *x, int depth, polynomial *p)
{
    *p = (polynomial){{0, v == x}};
    if (v == x || scalar_beside(v, x, &p->terms[0]))
        return true;
    const node *n = v ? v->producer : NULL;
    polynomial right;
    if (!n || depth == 0 || n->input_count != 2 ||
        !read_polynomial(node_input(n, 0), x, depth - 1, p) ||
        !read_polynomial(node_input(n, 1), x, depth - 1, &right))
        return false;
    polynomial left = *p;
    bool by_number = node_input(n, 1)->constant != NULL;
    if (node_is(n, "Div") && by_number)
        return multiply(p, (polynomial){{1 / right.terms[0]}});
    if (node_is(n, "Pow") && by_number)
        return right.terms[0] == 3 && multiply(p, left) && multiply(p, left);
    if (node_is(n, "Mul"))
        return multiply(p, right);
    for (int i = 0; i < TERMS; i++)
        p->terms[i] += right.terms[i];
    return node_is(n, "Add");
}

/* Exporters write the constants to five digits or more. */
static bool is_argument(const node *function, const value *x)
{
    double root = sqrt(M_2_PI);
    polynomial wanted = node_is(function, "Erf") ? (polynomial){{0, M_SQRT1_2}}
                                                 : (polynomial){{0, root, 0, root * 0.044715}};
    polynomial found;
    bool ok = x && read_polynomial(node_input(function, 0), x, DEEPEST_SPELLING, &found);
    for (int i = 0; ok && i < TERMS; i++)
        ok = fabs(found.terms[i] - wanted.terms[i]) <= 1e-5 * wanted.terms[i];
    return ok;
}

static bool is_number(const value *v, const value *beside, double wanted)
{
    double number = 0;
    return beside && scalar_beside(v, beside, &number) && number == wanted;
}

/* What `v` is half of; NULL if it is no such. */
static value *halved(const value *v)
{
    const node *n = made_by(v, "Mul");
    for (size_t i = 0; n && i < 2; i++) {
        if (is_number(node_input(n, 1 - i), node_input(n, i), 0.5))
            return node_input(n, i);
    }
    return NULL;
}

/* Finds x and the last product, from the node that adds 1 to the function. */
static value *match_factors(const node *function, const node *sum, node **last)
{
    node *first = read_only_by(sum, "Mul");
    if (!first)
        return NULL;
    value *factor = other_operand(first, sum->outputs[0]);
    *last = first;
    if (is_argument(function, halved(factor)))
        return halved(factor);
    *last = read_only_by(first, "Mul");
    value *next = *last ? other_operand(*last, first->outputs[0]) : NULL;
    if (is_number(next, factor, 0.5) && is_argument(function, factor))
        return factor;
    return is_number(factor, next, 0.5) && is_argument(function, next) ? next : NULL;
}

bool fuse_gelu(builder *b, node *n)
{
    if (b->model->opset < FIRST_OPSET || !(node_is(n, "Erf") || node_is(n, "Tanh")))
        return false;
    const node *sum = read_only_by(n, "Add");
    node *last = NULL;
    value *x = sum ? match_factors(n, sum, &last) : NULL;
    if (!x || !is_number(other_operand(sum, n->outputs[0]), x, 1))
        return false;
    attribute approximate = {"approximate", ATTRIBUTE_STRING, .string = "tanh"};
    value *result =
        build_op(b, "Gelu", VALUES(x), (attribute_list){&approximate, node_is(n, "Tanh")});
    pass_replace(b, last->outputs[0], result);
    return true;
}
