#include "tokenizer/trie.h"

#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "base/utf8.h"

typedef struct trie_edge {
    trie_node parent;
    uint32_t code;
    trie_node child; /* TRIE_ROOT in a free slot */
    int32_t id;      /* of the key that ends at the child, or -1 */
} trie_edge;

/* The edge, or the free slot where it belongs. */
static trie_edge *find_edge(const trie *keys, trie_node parent, uint32_t code)
{
    size_t mask = keys->capacity - 1;
    size_t at = (size_t)((((uint64_t)parent << 21 | code) * 0x9E3779B97F4A7C15U) >> 36);
    for (;; at++) {
        trie_edge *edge = &keys->edges[at & mask];
        if (edge->child == TRIE_ROOT || (edge->parent == parent && edge->code == code))
            return edge;
    }
}

static void release(void *keys)
{
    free(((trie *)keys)->edges);
}

/* On the heap, since an arena would keep every outgrown table. */
static bool grow(arena *memory, trie *keys)
{
    if (keys->count >= TRIE_NOWHERE / 2 || (!keys->edges && !arena_defer(memory, release, keys)))
        return false;
    trie larger = {.count = keys->count, .capacity = max_size(2 * keys->capacity, 256)};
    larger.edges = calloc(larger.capacity, sizeof(trie_edge));
    if (!larger.edges)
        return false;
    for (size_t i = 0; keys->edges && i < keys->capacity; i++) {
        trie_edge edge = keys->edges[i];
        if (edge.child != TRIE_ROOT)
            *find_edge(&larger, edge.parent, edge.code) = edge;
    }
    free(keys->edges);
    *keys = larger;
    return true;
}

static uint32_t take_code(const char **key)
{
    uint32_t code = 0;
    *key += max_size(utf8_decode(*key, strnlen(*key, 4), &code), 1);
    return code;
}

bool trie_put(arena *memory, trie *keys, const char *key, int32_t id)
{
    for (trie_node node = TRIE_ROOT; *key;) {
        if (2 * keys->count >= keys->capacity && !grow(memory, keys))
            return false;
        uint32_t code = take_code(&key);
        trie_edge *edge = find_edge(keys, node, code);
        if (edge->child == TRIE_ROOT)
            *edge = (trie_edge){node, code, (trie_node)++keys->count, -1};
        if (!*key)
            edge->id = id;
        node = edge->child;
    }
    return true;
}

trie_node trie_step(const trie *keys, trie_node node, uint32_t code, int32_t *id)
{
    const trie_edge *edge = keys->edges ? find_edge(keys, node, code) : NULL;
    bool found = edge && edge->child != TRIE_ROOT;
    *id = found ? edge->id : -1;
    return found ? edge->child : TRIE_NOWHERE;
}

static trie_node follow(const trie *keys, trie_node node, const char *key, int32_t *id)
{
    *id = -1;
    while (*key && node != TRIE_NOWHERE)
        node = trie_step(keys, node, take_code(&key), id);
    return node;
}

trie_node trie_walk(const trie *keys, const char *key)
{
    int32_t id = 0;
    return follow(keys, TRIE_ROOT, key, &id);
}

int32_t trie_get_from(const trie *keys, trie_node node, const char *rest)
{
    int32_t id = 0;
    follow(keys, node, rest, &id);
    return id;
}

int32_t trie_get(const trie *keys, const char *key)
{
    return trie_get_from(keys, TRIE_ROOT, key);
}

size_t trie_longest(const trie *keys, trie_node node, letters text, int32_t *id)
{
    size_t longest = 0;
    for (size_t i = 0; keys->edges && i < text.count; i++) {
        const trie_edge *edge = find_edge(keys, node, text.items[i].code);
        node = edge->child;
        if (node == TRIE_ROOT)
            break;
        if (edge->id >= 0) {
            longest = i + 1;
            *id = edge->id;
        }
    }
    return longest;
}
