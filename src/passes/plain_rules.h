/* For this folder only: the parts of model_make_plain. Each does nothing to a node that is not its
 * own, and is true if it has replaced the node. */
#pragma once

#include "passes/simplify.h"

bool plain_expand(builder *b, node *n);
bool plain_reshape(builder *b, node *n);
bool plain_product(builder *b, node *n);
bool plain_first_token(builder *b, node *n);
bool plain_scores(builder *b, node *n);

/* These two hold only while attention scores are finite and below 1e31. */
bool plain_fill(builder *b, node *n);
bool plain_nan_guard(builder *b, node *n);

/* What a Mul or Div by a constant made `v` from, and by what factor; else NULL. */
value *scaled_from(const value *v, double *factor);

/* Whether `n` is a Transpose into this order. */
bool transposes_to(const node *n, int_list order);

/* Of the types that tokens and masks come in. */
static inline bool holds_integers(const value *v)
{
    return v->type == DTYPE_INT64 || v->type == DTYPE_INT32 || v->type == DTYPE_BOOL;
}
