/* A task is a head with its outputs, the samples that suit it, and the way from outputs to answers.
 * Adding one is a file and a row in task.c. */
#pragma once

#include "data/samples.h"
#include "tasks/answer.h"
#include "tasks/predict.h"
#include "tasks/wording.h"

typedef struct task {
    const char *name;
    const char *const *aliases;
    modality modality;        /* feature extraction serves all */
    const char *class_suffix; /* of the Transformers classes for it */
    const char *holds;        /* completes "It holds ..." */
    int token_rank;           /* outputs of this rank have a row per token; 0 if none has */
    bool reads_masks_only;    /* of those rows, only the ones at mask tokens are kept */
    bool has_choices;         /* its inputs are [batch, choices, sequence] */
    bool takes_pairs_only, takes_candidates;

    sample_list (*samples)(void);

    /* Adds the graph's outputs. */
    void (*build_head)(builder *b, const encoder *e, value *hidden);

    /* From 0 to 1, how far `a` gives the answer of `b` for the same tokens. An answer counts as the
     * same if b's logits put it within `slack` of b's own. NaN, or no function, if the outputs are
     * plain numbers with no answer to agree on. */
    double (*agreement)(const task_model *m, token_list tokens, const prediction *a,
                        const prediction *b, float slack);

    /* Says briefly, for people, what an answer is where it differs from another. A task without
     * this has no answers to change, and its agreement, if any, is a cosine. */
    void (*word_answer)(const task_model *m, const contrast *c, buffer *out);

    /* Fills `out`, whose arena and error are set. */
    bool (*answer)(const task_model *m, const request *asked, answer *out);
} task;

/* NULL past the last. */
const task *task_at(size_t index);

/* By name or alias. An unknown one is an ERROR_USAGE that lists the names. */
const task *task_named(const char *name, error *err);

/* The task of the class that a config names; NULL if that has none here. */
const task *task_of_config(json config);

/* An ERROR_USAGE unless a model of that family can do it. */
bool task_suits(const task *t, const family *f, const char *label, error *err);

/* Whether it gives a text, a recording or a picture one row of logits. */
bool task_classifies(const task *t);

/* What kind of model a config describes, for messages: "a masked-language model". */
const char *task_describe_config(json config);

/* An ERROR_USAGE unless the request has what the task needs, and nothing that it would ignore. */
bool task_accepts(const task *t, const request *asked, error *err);

extern const task task_text_classification, task_token_classification, task_question_answering,
    task_feature_extraction, task_fill_mask, task_multiple_choice, task_audio_classification,
    task_speech_recognition, task_image_classification;
