/* For this folder only: the shape rules, and what they share. */
#pragma once

#include "ops/operators.h"

/* Sets the outputs' shapes, and their type where it is not the first input's. The first input has
 * a known rank, and the inputs that the operator needs are there. False on a contradiction. */
typedef bool shape_rule(node *n);

shape_rule rule_same, rule_broadcast, rule_compare, rule_where, rule_cast, rule_quantize,
    rule_matmul, rule_matmul_integer, rule_conv, rule_reduce;

shape_rule rule_gather, rule_gather_elements, rule_pad, rule_flatten, rule_slice, rule_split,
    rule_concat, rule_reshape, rule_transpose, rule_unsqueeze, rule_squeeze, rule_expand,
    rule_shape, rule_size, rule_range, rule_non_zero;

/* Makes an axis count from the start; false if it is out of range. */
bool axis_resolve(int64_t axis, int rank, int *resolved);

/* How many `contents` a value has; -1 if they are not known. */
int contents_count(const value *v);

/* The numbers in an input, or in the attribute that older opsets have instead.
 * False if they are there but not known; a count of 0 if they are not there. */
bool node_numbers(const node *n, size_t input, const char *attribute_name, extent *numbers);

bool shape_broadcast(shape *into, const shape *other);
