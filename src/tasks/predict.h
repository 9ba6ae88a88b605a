/* Feeding tokens to a model's file, and taking its outputs apart by row. */
#pragma once

#include "models/family.h"
#include "runtime/runtime.h"
#include "tokenizer/tokenizer.h"

/* How a classifier's logits become scores. */
typedef enum scoring { SCORE_SOFTMAX, SCORE_SIGMOID, SCORE_RAW } scoring;

/* A model that is ready for text. */
typedef struct text_model {
    const struct task *task;
    const tokenizer *tokenizer; /* NULL if it has none that can be run */
    const session *session;
    text_limits limits; /* the length is the tightest of the model's and its tokenizer's */
    string_list labels;
    scoring scoring;
    bool multi_label;
    bool lower_case; /* sentence-transformers lowers the text before the tokenizer sees it */
} text_model;

/* Everything but the session. `words` may be NULL. */
bool text_model_describe(text_model *m, source *s, json config, const family *f,
                         const struct task *job, const tokenizer *words);

/* Refuses a text without tokens, and ids that the model has no embedding for. */
bool text_model_check_ids(const text_model *m, token_list text, error *err);

/* One output for one text, without its padding. */
typedef struct output_rows {
    const char *name;
    const float *items;
    size_t rows; /* the text's tokens, or 1 */
    size_t width;
} output_rows;

typedef struct prediction {
    const output_rows *outputs;
    size_t count;
} prediction;

/* Runs texts as one batch, padded on the right to the longest of them plus `extra_padding`.
 * Fills a prediction for each, in `memory`. */
bool predict(const text_model *m, arena *memory, const token_list *texts, size_t count,
             size_t extra_padding, prediction *predictions, error *err);

/* The output of that name; else number `fallback`; else NULL. */
const output_rows *prediction_output(const prediction *p, const char *name, size_t fallback);
