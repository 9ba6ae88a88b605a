/* Texts to feed a model, from a user's file or built in. */
#pragma once

#include "data/samples.h"
#include "tokenizer/tokenizer.h"

/* Both texts are followed by a NUL. */
typedef struct text_input {
    text_span text;
    text_span pair; /* NULL bytes for a single text */
} text_input;

typedef ARRAY(text_input) input_list;

bool inputs_from_samples(arena *memory, sample_list samples, input_list *inputs, error *err);

/* JSON Lines (.jsonl), whose rows hold "text" and perhaps "text_pair", or "question" and
 * "context"; or else a text on each line. Blank lines are not rows, and there must be one. */
bool inputs_load(arena *memory, const char *path, input_list *inputs, error *err);
