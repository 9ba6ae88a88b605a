/* A trie as arrays that a graph can index (Aoe 1989). A node with children has a base, which no
 * other has. Its child for a letter's label is in the slot base + label, if that slot's check is
 * the label. Base 0 has no children, and slot 0 is empty. */
#pragma once

#include "textio/walk.h"

typedef struct double_array {
    int32_t *labels;  /* by code point, and then for marks */
    int32_t no_label; /* of the letters that no key has; no check is equal to it */
    int32_t roots[2]; /* the bases of the two sets */

    /* By slot. */
    int32_t *checks, *bases;
    int32_t *ids;     /* plus one; 0 for none */
    int32_t *lengths; /* of the keys with those ids */
    size_t size;
} double_array;

/* With `inherits`, a node where no key ends has the id of the last that ended on the way to it.
 * False when memory runs out. */
bool double_array_make(arena *memory, const walk_key *keys, size_t count, bool inherits,
                       double_array *made);
