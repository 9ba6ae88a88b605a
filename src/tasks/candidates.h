/* What multiple choice and zero-shot classification share: a text is paired with each candidate. */
#pragma once

#include "tasks/task.h"

/* The logits of the text paired with `pair`. NULL on failure. */
const float *candidate_logits(const task_model *m, text_span text, const char *pair, size_t width,
                              answer *out);

/* Turns the findings' scores from logits into shares of 1. */
void candidates_softmax(answer *out);

/* Sorts the findings, and gives them as {"sequence", "labels", "scores"}. */
bool candidates_finish(text_span text, answer *out);

/* Zero-shot classification, by a model that was trained on entailment. */
bool zero_shot_answer(const task_model *m, const request *asked, answer *out);
