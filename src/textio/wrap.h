/* A model with its tokenizer and its decoding inside. */
#pragma once

#include "tasks/predict.h"
#include "textio/frame.h"

/* A new model in the arena of `inner`, which takes token ids and is left as it is. `m` gives the
 * task, the tokenizer and the limits. NULL on failure. */
model *text_wrap(const model *inner, const text_model *m, text_flavour flavour, error *err);
