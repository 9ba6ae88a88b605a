/* Works out what a node gives when its inputs are small constants, as ONNX Runtime would. */
#pragma once

#include "ir/graph.h"

/* The result of a standard operator with one output, in the model's arena. The inputs are loaded
 * whole. NULL, with no error, if an input is not constant, the operator or type is not known here,
 * the result would exceed `most_bytes`, or it is undefined, as after a division of integers by 0.
 */
const tensor *evaluate_node(const node *n, size_t most_bytes, error *err);

/* The numbers in a constant integer input, or in the attribute that older opsets have instead.
 * False if they are there but not known; a count of 0 if they are not there. */
bool evaluate_integers(const node *n, size_t input, const char *attribute_name, extent *numbers);

/* The order of a Transpose's axes; false if it is not one of `rank` axes. */
bool evaluate_order(const node *transpose, int rank, extent *order);

/* Which of `rank` axes a reduction removes; false if that is not known, or it does nothing. */
bool evaluate_reduced_axes(const node *reduction, int rank, bool reduced[MAX_RANK]);

/* What Identity, Reshape, Flatten, Squeeze or Unsqueeze makes of a first input of this size. */
bool evaluate_new_size(const node *n, extent from, extent *to);

/* Whether `v` is a constant in memory, not empty, whose elements are all the same, and what they
 * are. */
bool evaluate_uniform(const value *v, double *number);
