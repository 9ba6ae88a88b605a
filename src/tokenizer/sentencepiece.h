/* SentencePiece's model files, read as Transformers converts them. */
#pragma once

#include "tokenizer/added.h"
#include "tokenizer/family.h"

/* What the file holds beside its pieces. */
typedef struct sentencepiece {
    int64_t unknown;
    const char *charsmap;        /* in base 64; NULL if there is none */
    ARRAY(added_token) reserved; /* its control pieces, and those that its trainer was given */
} sentencepiece;

/* The pieces go into `memory`, numbered as the recipe has them, and `model` into `scratch`. */
bool sentencepiece_read(arena *memory, arena *scratch, const char *path, tokenizer_recipe recipe,
                        vocabulary *v, sentencepiece *model, error *err);
