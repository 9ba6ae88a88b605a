/* For this folder only: inference through the operators that hold graphs. */
#pragma once

#include "ops/rules.h"

/* One run of model_infer. */
typedef struct walk {
    symbols symbols;
    int loop_depth;
} walk;

/* Infers a graph's nodes from its inputs as they stand. */
void infer_nodes(walk *w, graph *g);

/* Gives each dimension that is not certain a symbol of its own. */
void name_unknowns(symbols *s, shape *dims);

/* For If, Loop and Scan, infers the subgraphs and then the outputs. False,
 * having done nothing, for other nodes and for those whose graphs do not fit them. */
bool infer_control(walk *w, node *n);
