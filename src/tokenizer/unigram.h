/* What a Unigram model holds beside its vocabulary. */
#pragma once

#include "tokenizer/subword.h"

typedef struct unigram {
    int32_t unknown; /* -1 if there is none */
    double unknown_score;
    bool byte_fallback;
} unigram;

static inline const unigram *unigram_settings(const subword_model *stage)
{
    return stage->state;
}
