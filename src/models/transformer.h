/* For this folder only: the post-norm encoder that BERT and its relatives share. */
#pragma once

#include "base/text.h"
#include "checkpoint/config.h"
#include "models/family.h"
#include "nn/activation.h"
#include "nn/attention.h"
#include "nn/layers.h"

/* The modules of one layer, as a family's checkpoints spell them. */
typedef struct layer_names {
    const char *attention;
    const char *query, *key, *value, *mix, *distances; /* inside `attention` */
    const char *attention_norm, *widen, *narrow, *output_norm;
} layer_names;

extern const layer_names bert_layer_names;

/* What "position_embedding_type" chooses. */
typedef enum position_kind { ABSOLUTE, RELATIVE_KEY, RELATIVE_KEY_QUERY } position_kind;

typedef struct transformer {
    int64_t vocabulary, token_types, positions; /* the rows of the three tables */
    int64_t embedding;                          /* their width */
    int64_t hidden, heads, layers, intermediate;
    float epsilon;
    activation *activate;
    position_kind position_kind;
    const layer_names *names;
    attention attention; /* what all layers share */
} transformer;

/* BERT-base's, which most families inherit. */
transformer transformer_defaults(void);

/* Reads the keys that BERT's config has. `embedding_size` counts only if the default is not 0, and
 * `type_vocab_size` likewise. */
transformer transformer_read(json config, transformer defaults);
position_kind transformer_position_kind(json config);
input_limits transformer_limits(const transformer *t);

/* The number of heads, which must divide the width. */
int64_t transformer_heads(json config, const char *key, int64_t fallback, int64_t width);

/* The sum of the embeddings, before any norm. `positions` is NULL if they are not added. */
value *transformer_embed(builder *b, const encoder *e, const transformer *t, value *positions);

/* The same with its norm, and positions if they are absolute. Also prepares `t->attention`. */
value *transformer_start(builder *b, const encoder *e, transformer *t, value *positions);

value *transformer_layer(builder *b, scope layer, const transformer *t, value *x);

/* Every layer of the list `name`. */
value *transformer_layers(builder *b, scope body, const char *name, const transformer *t, value *x);
