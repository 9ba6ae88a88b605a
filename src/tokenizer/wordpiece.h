/* The state of a WordPiece subword_model. */
#pragma once

#include "tokenizer/subword.h"

typedef struct wordpiece {
    int32_t unknown;
    const char *prefix;     /* of the pieces that continue a word */
    trie_node continuation; /* where that prefix leads */
    size_t longest_word;
} wordpiece;
