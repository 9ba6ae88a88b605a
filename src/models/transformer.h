/* For this folder only: the post-norm encoder that BERT and its relatives share. */
#pragma once

#include "models/family.h"
#include "nn/activation.h"
#include "nn/attention.h"
#include "nn/layers.h"

typedef struct transformer {
    int64_t hidden, heads, layers, intermediate;
    float epsilon;
    activation *activate;
} transformer;

/* The modules of one layer, as a family's checkpoints spell them. */
typedef struct layer_names {
    const char *layers;                                /* the list that holds them */
    const char *attention, *query, *key, *value, *mix; /* all but the first are inside the first */
    const char *attention_norm, *widen, *narrow, *output_norm;
} layer_names;

/* The number of heads, which must divide the width. */
int64_t transformer_heads(json config, const char *key, int64_t fallback, int64_t width);

/* All layers. `bias` is added to every attention score. */
value *transformer_layers(builder *b, scope body, const transformer *t, const layer_names *names,
                          value *x, value *bias);
