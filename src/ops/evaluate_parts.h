/* For the evaluator only: its operators, and what they share. */
#pragma once

#include "ops/evaluate.h"

typedef struct array {
    dtype type; /* DTYPE_UNKNOWN for an input that is left out */
    extent size;
    size_t count;
    const char *bytes;
} array;

typedef struct evaluation {
    const node *node;
    const array *inputs; /* the first is there */
    size_t input_count;
    array result;
    char *out; /* the result's bytes */
    size_t most_bytes;
    arena *scratch;
    error *err;
} evaluation;

/* Each is false for an operator that it does not know, or a node that it cannot work out. */
bool evaluate_elementwise(evaluation *e);
bool evaluate_layout(evaluation *e);
bool evaluate_series(evaluation *e);

/* Makes room for the result, zeroed; false if it is too large. */
bool evaluation_start(evaluation *e, dtype type, extent size);

/* NULL if it is left out. */
const array *evaluation_input(const evaluation *e, size_t index);

/* An element: `real` for a float type, `whole` for an integer or a bool. */
typedef struct element {
    double real;
    int64_t whole;
} element;

/* 16-bit floats are not among them, since runtimes differ in where they round those. */
bool dtype_is_real(dtype type);
bool dtype_is_whole(dtype type);

element array_get(const array *a, size_t index);

/* Rounds or wraps to the result's type. */
void evaluation_put(evaluation *e, size_t index, element x);

/* The steps with which an array of size `from` is read when it is broadcast to `to`. */
extent broadcast_steps(extent from, extent to);
bool extent_broadcast(extent *into, extent other);

/* Where element `index` of an array of this size lies, if its axes are `steps` apart. */
int64_t strided_offset(size_t index, const extent *size, const extent *steps);

/* x <op> y for Add, Sub, Mul, Div, Max, Min and the like; false if it is undefined. */
bool element_combine(const char *op, bool real, element x, element y, element *result);
