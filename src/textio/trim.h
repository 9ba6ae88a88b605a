/* Offsets without the spaces that a token is spelled with, as post_processor_apply trims them. */
#pragma once

#include "textio/letters.h"

/* Each is int64 [tokens]. */
typedef struct token_spans {
    value *from, *to; /* characters, as in graph_letters */
} token_spans;

/* Trims by so many blanks. A single leading one stays on a text's first token if the post-processor
 * takes it for a prefix. Which token is first is not known until the end, so such a one is left
 * here, and has 1 in `*undecided`; that is NULL if there can be none. */
token_spans trim_blanks(builder *b, const tokenizer *t, token_spans spans, value *leading,
                        value *trailing, value **undecided);

/* The same for a model's pieces, by their spellings. An id of the vocabulary's size has none. */
token_spans trim_pieces(builder *b, const tokenizer *t, token_spans spans, value *ids,
                        value **undecided);

/* Decides. `opens` flags the first token of each text. */
token_spans trim_prefixes(builder *b, value *offsets, token_spans spans, value *undecided,
                          value *opens);
