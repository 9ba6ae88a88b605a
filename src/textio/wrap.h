/* A model with its tokenizer and its decoding inside. Its outputs, of which the strings are only in
 * the string flavour:
 *
 *     question answering    text [batch], score [batch], span [batch, 2]
 *     classification        label [batch], probabilities [batch, labels]
 *     embedding             sentence_embedding [batch, width]
 *     token classification  label, label_id, score, row [entities], span [entities, 2]
 */
#pragma once

#include "tasks/predict.h"
#include "textio/frame.h"

/* A new model in the arena of `inner`, which takes token ids and is left as it is. `m` gives the
 * task, the tokenizer and the limits. NULL on failure. */
model *text_wrap(const model *inner, const task_model *m, text_flavour flavour, error *err);

/* Refuses what text_wrap would for the task and its settings alone, before there is a graph. */
bool text_wrap_accepts(const task_model *m, error *err);
