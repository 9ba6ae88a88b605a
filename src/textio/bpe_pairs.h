/* A constant map from pairs of numbers to numbers, which a graph reads without searching. */
#pragma once

#include "textio/vectors.h"

typedef struct pair_entry {
    int32_t left, right, item; /* none is negative */
} pair_entry;

typedef ARRAY(pair_entry) pair_list;

typedef struct pair_table {
    value *bases, *slots;
    int32_t absent;
} pair_table;

/* Both numbers of a pair are below `limit`, here and when it is looked up. `absent` is more than
 * any item. Of equal pairs, the largest item counts. The list is put in order. */
pair_table build_pair_table(builder *b, const char *name, pair_list pairs, size_t limit,
                            int32_t absent);

/* Each pair's item, or `absent`. */
value *look_up_pairs(builder *b, pair_table table, value *left, value *right);
