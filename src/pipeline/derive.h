/* From the plain graph to the graph of one file. */
#pragma once

#include "os/staging.h"
#include "pipeline/conversion.h"

/* Starts from the file's `base`. NULL on failure. */
model *derive_model(conversion *c, const graph_file *f, const quantize_plan *plan,
                    precision_outcome *outcome);

/* Sets the file's output and outcome from its own plan. */
bool derive_file(conversion *c, graph_file *f);

/* Writes a graph that is only run here, and gives its path. `m` may be NULL after a failure. It may
 * borrow the weights of the fp32 file, if that is staged already. */
const char *derive_write_scratch(conversion *c, const staging *place, model *m, bool may_borrow);
void derive_remove_scratch(conversion *c, const char *path);
