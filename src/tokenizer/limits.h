/* What a tokenizer's files may ask for. docs/limits.md compares each with real use. */
#pragma once

#include "base/error.h"

enum {
    MOST_PIECES = 4000000, /* also ids and merges */
    LONGEST_PIECE = 4096,  /* in bytes. Matching may go this far from each letter of a text. */
    MOST_STEPS = 64,       /* of a normaliser, a pre-tokenizer or a decoder */
    MOST_GROWTH = 32,      /* NFKD makes 18 letters of U+FDFA */
};

/* How long a stage may make a text. Steps that each double it would otherwise take all memory. */
static inline size_t growth_allowed(size_t length)
{
    return MOST_GROWTH * (length + 8);
}

static inline bool refuse_growth(const char *stage, error *err)
{
    return fail(err, ERROR_UNSUPPORTED,
                "the tokenizer's %s lengthens a text past the limit of %d times", stage,
                MOST_GROWTH);
}
