/* Symbolic shape inference for a whole model. docs/shapes.md lists what it assumes. */
#pragma once

#include "ir/graph.h"

/* Recomputes the type, shape and `contents` of every node's outputs from the inputs and constants,
 * in subgraphs too. What cannot be known, or contradicts itself, is left unknown: only a lack of
 * memory fails. It may be called again after every change. Afterwards:
 *
 * - Where an inner value's rank is known, each dimension is a number or a symbol. Equal expressions
 *   have one symbol, such as "4*batch". Compare with dim_same and shape_same, which also know that
 *   some names on the model's inputs and outputs prove nothing.
 * - A symbolic axis may be 0 or 1 at run time.
 * - A scalar or vector of up to MAX_RANK integers or booleans has `contents` if anything is known
 *   of them. Each is a number, a symbol or unknown, and a symbol there is the size of any axis that
 *   has that symbol. One marked `may_be_negative` may be the -1 of a Reshape. The value's type need
 *   not be int64.
 * - Invented symbols are valid until the next call. */
bool model_infer(model *m, error *err);
