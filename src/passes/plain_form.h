/* Exporters spell a transformer in many ways, and the speed passes know one: that of nn/. */
#pragma once

#include "ir/graph.h"

/* Rewrites the attention, masks and first token of an optimised model, of opset 13 or later, into
 * that form. docs/optimize.md lists the rewrites and what they assume. */
bool model_make_plain(model *m, error *err);
