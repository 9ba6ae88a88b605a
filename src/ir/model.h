/* Operations on a whole model. */
#pragma once

#include "ir/graph.h"

/* Nodes and values are copied, tensors shared. The copy lives in the same arena. */
model *model_clone(const model *original, error *err);

/* Copies the nodes of `part` to the end of `g`, and its constants to the main graph of g's model,
 * whose opsets must be the same. The copies read `inputs` in place of its own, and `outputs` gets
 * theirs. Both models live in one arena. */
bool model_insert(const model *part, graph *g, value *const *inputs, value **outputs, error *err);

/* Gives every node and value a name of its own. Names that they have are kept where they can be,
 * those of the inputs and outputs first; the rest are made from the nodes' modules. */
bool model_assign_names(model *m, error *err);

/* Checks that each value is defined once, before its uses and in their scope, and that the use
 * lists are true. */
bool model_verify(const model *m, error *err);
