/* Raising a model's opset without changing what it computes. */
#pragma once

#include "ir/graph.h"

enum { OLDEST_UPGRADED_OPSET = 7, NEWEST_UPGRADED_OPSET = 21 };

/* Does nothing to a model of that opset or a later one. Infer types and shapes first: some
 * operators need them, and others get fewer nodes. The model's own functions must have been
 * expanded.
 *
 * An operator without a faithful equivalent is an ERROR_UNSUPPORTED. That leaves the model half
 * upgraded, so keep a clone if you can do without. */
bool model_upgrade(model *m, int64_t opset, error *err);
