/* Feeding tokens to a model's file, and taking its outputs apart by row. */
#pragma once

#include "media/audio.h"
#include "media/image.h"
#include "models/family.h"
#include "runtime/runtime.h"
#include "tokenizer/tokenizer.h"

/* How a classifier's logits become scores. */
typedef enum scoring { SCORE_SOFTMAX, SCORE_SIGMOID, SCORE_RAW } scoring;

/* A model that is ready for use. */
typedef struct task_model {
    const struct task *task;
    const tokenizer *tokenizer; /* NULL if it has none that can be run */
    const session *session;
    const model *graph; /* what the session runs, for its original names; may be NULL */
    int32_t mask_id;
    input_limits limits; /* the length is the tightest of the model's and its tokenizer's */
    string_list labels;
    scoring scoring;
    bool multi_label;
    bool may_decline;   /* it learned that some questions have no answer */
    const char *prompt; /* what sentence-transformers puts before every text; may be NULL */
    bool lower_case;    /* sentence-transformers lowers the text before the tokenizer sees it */

    modality modality;
    audio_format audio;
    const image_format *image;
    const struct ctc_letters *letters; /* a speech recogniser's; NULL without a vocabulary */
} task_model;

/* Everything but the session and its graph. `words` may be NULL. */
bool task_model_describe(task_model *m, source *s, json config, const family *f,
                         const struct task *job, const tokenizer *words);

enum { MOST_LABELS = 1 << 24 };

/* Of that, only the labels and how they are scored. */
bool task_model_describe_labels(task_model *m, source *s, json config);

/* No config says whether a model was trained on SQuAD 2, but the names of such models do. */
bool names_squad2(json name);
bool text_names_squad2(const char *text);

/* Sets the graph, and shortens the limit to its length if that is fixed. */
void task_model_set_graph(task_model *m, const model *g);

/* Refuses a text without tokens, and ids that the model has no embedding for. */
bool text_model_check_ids(const task_model *m, token_list text, error *err);

/* One output for one text, without its padding. */
typedef struct output_rows {
    const char *name;
    const float *items;
    size_t rows; /* the text's tokens, its masks, or 1 */
    size_t width;
} output_rows;

typedef struct prediction {
    const output_rows *outputs;
    size_t count;
} prediction;

/* Runs texts as one batch, padded on the right to the longest of them plus `extra_padding`;
 * or as a graph with fixed axes needs them. Fills a prediction for each, in `memory`. */
bool predict(const task_model *m, arena *memory, const token_list *texts, size_t count,
             size_t extra_padding, prediction *predictions, error *err);

/* Whether `predict` can make an input, which has the original name `name`. */
bool text_input_is_known(const char *name, const ndarray *input);

/* The inputs with which `predict` would run texts. Fixed axes may lower `*count`. The model's task
 * may be NULL. */
bool text_model_feed(const task_model *m, arena *memory, const token_list *texts, size_t *count,
                     ndarray_list *inputs, error *err);

/* The output of that name; else number `fallback`; else NULL. */
const output_rows *prediction_output(const prediction *p, const char *name, size_t fallback);
