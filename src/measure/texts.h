/* The token sequences that files are tried on. */
#pragma once

#include "tasks/task.h"

/* Shortest first. */
typedef struct trial_texts {
    token_list *items;
    size_t count;
    const text_input **inputs; /* what each was made from; NULL for seeded ids */
} trial_texts;

/* Tokenized and cut to the model's length. There must be at least one. The result points into
 * `inputs`, which must last as long. */
bool trial_texts_tokenize(arena *memory, const task_model *m, input_list inputs, trial_texts *texts,
                          error *err);

/* Seeded ids, single and paired, for a model whose tokenizer cannot be run. */
bool trial_texts_seed(arena *memory, const task_model *m, uint64_t seed, trial_texts *texts,
                      error *err);
