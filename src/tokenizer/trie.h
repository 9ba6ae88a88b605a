/* From strings of code points to ids, a letter at a time. The edges of all nodes share one hash
 * table, so a node costs nothing beyond the edge that leads to it. */
#pragma once

#include "tokenizer/unicode.h"

/* Start from {0}, in the arena that trie_put is given. */
typedef struct trie {
    struct trie_edge *edges;
    size_t count, capacity;
} trie;

typedef uint32_t trie_node;
enum { TRIE_ROOT = 0, TRIE_NOWHERE = INT32_MAX };

/* Adds or replaces. Keys are valid UTF-8; an empty one is ignored. False when memory runs out. */
bool trie_put(arena *memory, trie *keys, const char *key, int32_t id);

/* The node that `key` leads to, or TRIE_NOWHERE. */
trie_node trie_walk(const trie *keys, const char *key);

/* The node after one more letter, or TRIE_NOWHERE. `*id` is that of the key that ends there, or -1.
 */
trie_node trie_step(const trie *keys, trie_node node, uint32_t code, int32_t *id);

/* The length of the longest start of `text` that completes a key from `node`; 0 if none does. */
size_t trie_longest(const trie *keys, trie_node node, letters text, int32_t *id);

/* -1 if the key is absent. */
int32_t trie_get(const trie *keys, const char *key);
int32_t trie_get_from(const trie *keys, trie_node node, const char *rest);
