/* Finds a set of keys in the letters, from every place at once, by walking a double-array trie. The
 * rounds are as many as the longest start of a key that the texts hold. */
#pragma once

#include "textio/letters.h"

typedef struct walk_key {
    const char *text; /* UTF-8; an empty or NULL one is left out */
    int32_t id;       /* not negative; of equal keys, the last counts */
    bool second;      /* it belongs to the second set, such as the pieces that continue a word */
} walk_key;

typedef struct walk_plan {
    const char *name; /* of the tables, for these keys and one of the two functions */
    const walk_key *keys;
    size_t count;
    value *codes;
    /* Flags [letters], or NULL for none. */
    value *breaks; /* a key may begin at this letter, but not run on to it */
    value *second; /* the second set is looked for here, in place of the first */
} walk_plan;

/* Each is int64 [letters]. Where no key begins, the id is -1 and the length 0. */
typedef struct walk_matches {
    value *ids, *lengths;
} walk_matches;

walk_matches walk_longest(builder *b, walk_plan plan);

/* int64 [rounds, letters], with one round at least: at [r, i], the id of the key of r + 1 letters
 * that begins at i, or -1. */
value *walk_all(builder *b, walk_plan plan);
