/* A class's own files and its settings, described as the tokenizer.json that Transformers would
 * make of them, so that everything is read by the same code. The descriptions lack the vocabulary
 * and the added tokens. */
#pragma once

#include "tokenizer/sentencepiece.h"
#include "tokenizer/settings.h"

typedef struct describer {
    arena *scratch;
    const tokenizer_settings *settings;
    const char *path; /* of the vocabulary */
    const vocabulary *v;
    const added_tokens *added; /* complete */
    error *err;
} describer;

json describe_wordpiece(const describer *d);
json describe_byte_level(const describer *d, const char *merges_path);
json describe_sentencepiece(const describer *d, const sentencepiece *model);
