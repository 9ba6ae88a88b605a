/* Offsets without the spaces that a token is spelled with, as post_processor_apply trims them. */
#pragma once

#include "textio/letters.h"

/* Each is int64 [tokens]. */
typedef struct token_spans {
    value *from, *to; /* characters, as in graph_letters */
} token_spans;

typedef struct token_blanks {
    value *leading, *trailing;
    value *opens; /* flags: it is the first token of its text */
} token_blanks;

token_spans trim_spans(builder *b, const tokenizer *t, value *offsets, token_spans spans,
                       token_blanks blanks);

/* Whether any of a model's pieces is spelled with blanks that the post-processor trims. */
bool trims_pieces(const tokenizer *t);

/* For a model's pieces, by their spellings. An id of the vocabulary's size has no blanks. */
token_blanks blanks_of_pieces(builder *b, const tokenizer *t, value *ids, value *opens);
