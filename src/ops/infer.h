/* Symbolic shape inference for a whole model. */
#pragma once

#include "ir/graph.h"

/* Recomputes the type, shape and `contents` of every node's outputs from the inputs and constants,
 * in subgraphs too. What cannot be known, or contradicts itself, is left unknown: only a lack of
 * memory fails. It may be called again after every change. */
bool model_infer(model *m, error *err);
