/* For this folder only: a row for each operator. */
#pragma once

#include "ops/rules.h"

typedef struct operator_row {
    const char *op;
    int inputs; /* how many it needs */
    int ranked; /* how many of those must have a known rank for the rule to apply */
    /* A character for each output, the last also for any further ones. A digit is the type of that
     * input; b, f, i, l, s and u are bool, float32, int32, int64, string and uint8; ? is left to
     * the rule. */
    const char *types;
    shape_rule *rule; /* NULL if only the types are known */
    operator_kind kind;
    int default_axis;
} operator_row;

/* NULL if there is none. */
const operator_row *operator_row_of(const node *n);
