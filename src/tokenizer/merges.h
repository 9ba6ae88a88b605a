/* BPE's rules for joining neighbouring pieces. */
#pragma once

#include "tokenizer/vocabulary.h"

typedef struct merge {
    int32_t left, right, result;
} merge;

typedef struct merge_table {
    merge *by_rank;
    size_t count;
    uint32_t *slots; /* a hash table of ranks, each plus one; 0 is free */
    size_t mask;
} merge_table;

/* From a list of "left right" or of ["left", "right"]. The right piece starts with `prefix`, which
 * the result lacks. */
bool merges_read(arena *memory, merge_table *table, json list, const vocabulary *v,
                 const char *prefix, error *err);

/* Appends the list that merges_read reads. */
void merges_write(const merge_table *table, const vocabulary *v, buffer *out);

/* A piece of a word. */
typedef struct symbol {
    int32_t id;
    uint32_t size;          /* in bytes; 0 once it has been merged into the one before */
    int32_t previous, next; /* for merges_apply */
} symbol;

/* Merges until no rule is left: the lowest rank first, and of equals the leftmost. False when
 * memory runs out. */
bool merges_apply(const merge_table *table, arena *scratch, symbol *symbols, size_t count);
