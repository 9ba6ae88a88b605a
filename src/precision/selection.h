/* For this folder only: which of a graph's constants are quantised. */
#pragma once

#include "passes/pass.h"
#include "precision/precision.h"

typedef struct selection {
    const quantize_plan *plan;
    value_notes readers; /* how each constant was read before any node was rewritten */
} selection;

/* What a node does with an input. */
bool looks_up(const node *n, size_t input);
bool convolves(const node *n, size_t input);
bool multiplies(const node *n, size_t input);

/* A convolution has a scale per filter, and anything else one for each row. */
int64_t scaled_rows(const node *n, size_t input, const tensor *t);

/* The floating-point weights behind an input, if there are any to speak of. */
const value *weights_at(const node *n, size_t input);

/* NULL if they are to be quantised. */
const char *reason_to_keep(builder *b, selection *s, const node *n, size_t input,
                           const value *weights);

bool is_looked_up(builder *b, selection *s, const value *weights);

/* Whether the plan lets a product be quantised. */
bool plan_takes(const quantize_plan *plan, const node *n, weighted_product product);

/* Whether --op-types and --exclude leave this Conv in. */
bool plan_allows_convolution(const quantize_plan *plan, const node *n);

/* Whether the plan gives these weights a format of their own. */
bool plan_names(const quantize_plan *plan, const value *weights);

bool is_too_narrow(const node *n, size_t input, const value *weights);
