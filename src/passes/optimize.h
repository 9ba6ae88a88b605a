/* Cleaning up a graph that was made elsewhere. */
#pragma once

#include "ir/graph.h"

/* Keeps the meaning, the opset and the signature. Leaves every shape inferred. */
bool model_optimize(model *m, error *err);

/* The same without fusing nodes or tying weights, so that the runtime's kernels stay the same. */
bool model_simplify(model *m, error *err);
