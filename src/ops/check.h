/* The rules of ONNX that reading a file does not already enforce. */
#pragma once

#include "ir/graph.h"

/* A recorded shape that is wrong is only a warning, since runtimes go by the real one. Replaces the
 * main graph's recorded shapes by those that can be inferred. `label` names the file. */
bool model_check(model *m, const char *label, string_list *warnings, error *err);
