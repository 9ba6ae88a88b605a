/* Putting an answer into a few words, for a report. */
#pragma once

#include "base/buffer.h"
#include "data/inputs.h"
#include "tasks/predict.h"

/* Two files' outputs for one sample, of equal shapes. */
typedef struct contrast {
    const text_input *input; /* NULL for seeded ids */
    token_list tokens;
    const prediction *own, *other; /* `own` is the one to be worded */
} contrast;

/* At most `limit` code points of a text, and an ellipsis if it has more. */
void wording_shortened(buffer *out, text_span text, size_t limit);

/* What the tokens `first` to `last` cover of their text, in quotes; without one, their places. */
void wording_quote(buffer *out, const contrast *c, size_t first, size_t last);

/* A token of the vocabulary, in quotes; without a tokenizer, its id. */
void wording_token(buffer *out, const task_model *m, int32_t id);

void wording_label(buffer *out, const task_model *m, size_t index);

/* " (97.1%)" */
void wording_probability(buffer *out, double probability);

/* Starts an item of a list that has `*count` so far. False once it is too long to go on. */
bool wording_next(buffer *out, size_t *count);
