/* What bpe_read keeps as a model's state. */
#pragma once

#include "tokenizer/merges.h"

typedef struct bpe {
    merge_table merges;
    const char *prefix;     /* of the pieces that continue a word */
    const char *suffix;     /* of those that end one */
    const char *unknown;    /* NULL if unknown letters are dropped */
    trie_node continuation; /* where the prefix leads */
    bool fuse_unknown, byte_fallback;
    bool ignore_merges; /* a word that is a piece stays whole */
    bool has_dropout;   /* which is not applied */
} bpe;
