/* Choosing what stays in float by the exact names in an ONNX file, as other quantisers' scripts do.
 * Unlike a glob, a name may belong to a node that the optimiser removes. */
#pragma once

#include "pipeline/conversion.h"

/* Warns of each name that no node has. For the graph as it was read. */
bool node_choice_check(conversion *c);

/* Adds the chosen nodes to the plan's exclusions. For the optimised graph. */
bool node_choice_apply(conversion *c);
