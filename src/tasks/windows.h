/* The tasks that cover a long text with overlapping windows, in two halves, so that a caller can
 * run the windows of many texts in shared batches. The second takes a prediction for each. */
#pragma once

#include "tasks/answer.h"

/* The Transformers pipeline's defaults: an answer's tokens, and the spans kept of each window. */
enum { LONGEST_ANSWER = 15, ANSWER_CANDIDATES = 12 };

/* In tokens. */
size_t question_window(const task_model *m);
size_t question_overlap(const task_model *m);

bool question_windows(const task_model *m, arena *memory, text_input input, window_list *windows,
                      error *err);

/* Fills `out` as the task's `answer` does. */
bool question_read(const task_model *m, const request *asked, window_list windows,
                   const prediction *predictions, answer *out);

typedef struct tagged {
    size_t from, to; /* bytes */
    const char *label;
    double score;
    size_t id; /* of the label */
} tagged;

typedef ARRAY(tagged) tagged_list;

bool tagging_windows(const task_model *m, arena *memory, text_span text, window_list *windows,
                     error *err);

/* Appends each token of the text once. Only the arena and the error of `out` are used. */
bool tagging_read(const task_model *m, window_list windows, const prediction *predictions,
                  tagged_list *tags, answer *out);

/* Neighbouring windows share twice this many tokens, and each tags its own half. */
size_t tagging_margin(const task_model *m);

/* A token continues the entity before it if their kinds are equal, unless it begins one. */
const char *tagging_kind(const char *label);
bool tagging_begins(const char *label);

/* What an entity that starts with this label is called; NULL if it is none. */
const char *tagging_group(const char *label);
