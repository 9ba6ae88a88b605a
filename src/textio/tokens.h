/* A tokenizer as nodes of a graph. All texts go through it at once, laid end to end. The nodes are
 * standard operators, for opsets from TEXT_OPSET on, and take empty tensors. */
#pragma once

#include "build/builder.h"
#include "tokenizer/tokenizer.h"

enum { TEXT_OPSET = 18 };

typedef struct graph_texts {
    value *bytes;  /* uint8 [all bytes]: UTF-8, which may be invalid */
    value *starts; /* int64 [texts + 1]: where each begins in `bytes`, and then their end */
} graph_texts;

/* What tokenizer_encode gives, but for the template's special tokens, and not truncated. */
typedef struct graph_tokens {
    value *starts; /* int64 [texts + 1]: where each text's tokens begin, and then their end */
    /* Each is int64 [all tokens]. */
    value *ids;
    value *from, *to; /* byte offsets into the token's own text, as they are for a first text */
    value *words;     /* equal for the tokens of one word, and rising */
} graph_tokens;

/* A setting that a graph cannot reproduce is an ERROR_UNSUPPORTED that names it. */
graph_tokens build_tokens(builder *b, const tokenizer *t, graph_texts texts);
