/* The tasks that cover a long text with overlapping windows, in two halves, so that a caller can
 * run the windows of many texts in shared batches. The second takes a prediction for each. */
#pragma once

#include "tasks/answer.h"

bool question_windows(const text_model *m, arena *memory, text_input input, window_list *windows,
                      error *err);

/* Fills `out` as the task's `answer` does. */
bool question_read(const text_model *m, const request *asked, window_list windows,
                   const prediction *predictions, answer *out);

typedef struct tagged {
    size_t from, to; /* bytes */
    const char *label;
    double score;
    size_t id; /* of the label */
} tagged;

typedef ARRAY(tagged) tagged_list;

bool tagging_windows(const text_model *m, arena *memory, text_span text, window_list *windows,
                     error *err);

/* Appends each token of the text once. Only the arena and the error of `out` are used. */
bool tagging_read(const text_model *m, window_list windows, const prediction *predictions,
                  tagged_list *tags, answer *out);
