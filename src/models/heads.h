/* For this folder only: the heads that several families share. */
#pragma once

#include "models/transformer.h"

/* The first token through the linear `name` and an activation. */
value *head_pool(builder *b, scope parent, const char *name, value *hidden, activation *activate);

/* BERT's: the body's pooler, then "classifier". */
classifier_builder head_pooled_classifier;

/* The modules of a masked-language head, inside `head`. */
typedef struct words_head {
    const char *head, *dense, *norm, *decoder;
    activation *activate; /* NULL for the encoder's own */
    bool always_tied;
} words_head;

extern const words_head bert_words_head;

/* A linear to the embeddings' width, the activation and a norm. */
value *head_transform(builder *b, const transformer *t, words_head names, value *hidden);

/* The product with the table of word embeddings, which is stored once, or with the decoder's own
 * weights if the config unties them. `table` is the embeddings' module inside the body. */
value *head_decode(builder *b, const encoder *e, const char *table, words_head names, value *x,
                   int64_t vocabulary);

/* The bias of a decoder, which checkpoints keep in the decoder, in its parent, or in both. */
value *head_decoder_bias(builder *b, words_head names, int64_t vocabulary);

/* All three in turn. */
value *head_predict_words(builder *b, const encoder *e, const transformer *t, words_head names,
                          value *hidden);

/* RoBERTa's, which MPNet has too. */
classifier_builder head_roberta_classifier;
head_builder head_roberta_choice;
extern const words_head roberta_words_head;
