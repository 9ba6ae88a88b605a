/* The tokens of one text, before truncation and the template. */
#pragma once

#include "tokenizer/unicode.h"

typedef struct sequence_token {
    int32_t id;
    int32_t word;
    uint32_t from, to;
    /* How many spaces its spelling starts and ends with, where offsets are to be trimmed. */
    uint32_t leading, trailing;
} sequence_token;

typedef struct token_sequence {
    arena *scratch;
    error *err; /* a stage that fails and leaves it unset has run out of memory */
    const char *text;
    ARRAY(sequence_token) tokens;
    int32_t word; /* the number of the word being cut */
} token_sequence;

/* `source` is not empty. False when memory runs out. */
static inline bool sequence_add(token_sequence *s, int32_t id, letters source)
{
    sequence_token next = {id, s->word, source.items[0].from, source.items[source.count - 1].to};
    return array_push(s->scratch, &s->tokens, next);
}

/* Byte-level vocabularies spell a space so, and trimming takes it for one under any model. */
enum { SPELLED_SPACE = 0x120 };

static inline bool letter_is_blank(letter l)
{
    return l.traits & TRAIT_SPACE || l.code == SPELLED_SPACE;
}

static inline void sequence_count_blanks(sequence_token *t, letters spelling)
{
    while (t->leading < spelling.count && letter_is_blank(spelling.items[t->leading]))
        t->leading++;
    while (t->trailing < spelling.count &&
           letter_is_blank(spelling.items[spelling.count - 1 - t->trailing]))
        t->trailing++;
}
