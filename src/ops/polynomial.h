/* For this folder only: small polynomials with integer coefficients over numbered variables. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MOST_TERMS = 6, HIGHEST_DEGREE = 5 };

typedef struct term {
    int64_t coefficient;
    int degree;
    uint32_t variables[HIGHEST_DEGREE]; /* ascending */
} term;

/* No coefficient is 0 and the terms are sorted, the constant last, so equal polynomials look the
 * same. {0} is zero. */
typedef struct polynomial {
    int count;
    term terms[MOST_TERMS];
} polynomial;

/* Each is false if the result does not fit. */
bool polynomial_add_term(polynomial *sum, term added);

/* Adds `a` times `b`. */
bool polynomial_add_product(polynomial *sum, const polynomial *a, const polynomial *b);

/* Also false if there is a remainder. */
bool polynomial_divide(polynomial whole, const polynomial *divisor, polynomial *quotient);

polynomial polynomial_constant(int64_t number);
