#include "ops/polynomial.h"

#include <string.h>

#include "base/checked.h"

/* Multiplying two terms by a third keeps their order, which long division relies on. */
static int compare_terms(const term *a, const term *b)
{
    if (a->degree != b->degree)
        return b->degree - a->degree;
    for (int i = 0; i < a->degree; i++) {
        if (a->variables[i] != b->variables[i])
            return a->variables[i] < b->variables[i] ? -1 : 1;
    }
    return 0;
}

bool polynomial_add_term(polynomial *sum, term added)
{
    if (added.coefficient == 0)
        return true;
    int at = 0;
    while (at < sum->count && compare_terms(&sum->terms[at], &added) < 0)
        at++;
    term *place = sum->terms + at;
    if (at < sum->count && compare_terms(place, &added) == 0) {
        if (!checked_add(place->coefficient, added.coefficient, &place->coefficient))
            return false;
        if (place->coefficient == 0)
            memmove(place, place + 1, (size_t)(--sum->count - at) * sizeof(term));
        return true;
    }
    if (sum->count == MOST_TERMS)
        return false;
    memmove(place + 1, place, (size_t)(sum->count++ - at) * sizeof(term));
    *place = added;
    return true;
}

static bool multiply_terms(const term *a, const term *b, term *product)
{
    *product = (term){.degree = a->degree + b->degree};
    if (product->degree > HIGHEST_DEGREE)
        return false;
    for (int i = 0, k = 0; i + k < product->degree;) {
        uint32_t *next = &product->variables[i + k];
        bool from_a = k == b->degree || (i < a->degree && a->variables[i] <= b->variables[k]);
        *next = from_a ? a->variables[i++] : b->variables[k++];
    }
    return checked_mul(a->coefficient, b->coefficient, &product->coefficient);
}

bool polynomial_add_product(polynomial *sum, const polynomial *a, const polynomial *b)
{
    for (int i = 0; i < a->count; i++) {
        for (int k = 0; k < b->count; k++) {
            term product;
            if (!multiply_terms(&a->terms[i], &b->terms[k], &product) ||
                !polynomial_add_term(sum, product))
                return false;
        }
    }
    return true;
}

static bool divide_terms(const term *whole, const term *divisor, term *quotient)
{
    if (whole->coefficient == INT64_MIN || whole->coefficient % divisor->coefficient != 0)
        return false;
    *quotient = (term){.coefficient = whole->coefficient / divisor->coefficient};
    int used = 0;
    for (int i = 0; i < whole->degree; i++) {
        if (used < divisor->degree && divisor->variables[used] == whole->variables[i])
            used++;
        else
            quotient->variables[quotient->degree++] = whole->variables[i];
    }
    return used == divisor->degree;
}

bool polynomial_divide(polynomial whole, const polynomial *divisor, polynomial *quotient)
{
    *quotient = (polynomial){0};
    if (divisor->count == 0)
        return false;
    while (whole.count > 0) {
        polynomial step = {.count = 1};
        if (!divide_terms(&whole.terms[0], &divisor->terms[0], &step.terms[0]) ||
            !polynomial_add_term(quotient, step.terms[0]))
            return false;
        step.terms[0].coefficient = -step.terms[0].coefficient;
        if (!polynomial_add_product(&whole, &step, divisor))
            return false;
    }
    return true;
}

polynomial polynomial_constant(int64_t number)
{
    return (polynomial){.count = number != 0, .terms = {{.coefficient = number}}};
}
