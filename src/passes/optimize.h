/* Cleaning up a graph that was made elsewhere. */
#pragma once

#include "ir/graph.h"

/* Keeps the meaning, the opset and the signature. Leaves every shape inferred. */
bool model_optimize(model *m, error *err);
