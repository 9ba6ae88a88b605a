/* What is known about the operators: how they treat axes, and the shapes they give. */
#pragma once

#include "ir/graph.h"

typedef enum operator_kind {
    OPERATOR_OTHER,
    OPERATOR_ELEMENTWISE, /* with broadcasting */
    OPERATOR_ALONG_AXIS,  /* keeps the rank, and mixes elements only along one axis */
} operator_kind;

operator_kind operator_kind_of(const node *n);

/* Whether a node of kind OPERATOR_ALONG_AXIS works on the last axis, and calls it -1, so that it
 * does the same at any rank. */
bool operator_on_last_axis(const node *n);

/* Sets the types and shapes of a node's outputs from its inputs. What cannot be known stays
 * unknown; only inputs that contradict each other are an error. Unlike model_infer, it invents no
 * symbols and does not enter subgraphs. */
bool operator_infer(node *n, error *err);

/* An input of the node that makes `v`; NULL unless there is a `v`, and that node is an `op`. */
static inline value *producer_input(const value *v, const char *op, size_t index)
{
    return v && node_is(v->producer, op) ? node_input(v->producer, index) : NULL;
}
