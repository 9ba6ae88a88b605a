#include "base/map.h"

#include <string.h>

#include "base/checked.h"

typedef struct map_slot {
    const char *key;
    void *item;
} map_slot;

/* FNV-1a, with the high half folded in because only low bits pick the slot. */
static size_t hash(const char *key)
{
    uint64_t sum = 0xCBF29CE484222325U;
    for (; *key; key++)
        sum = (sum ^ (unsigned char)*key) * 0x100000001B3U;
    return (size_t)(sum ^ sum >> 32);
}

static map_slot *find_slot(const map *table, const char *key)
{
    size_t mask = table->capacity - 1;
    size_t at = hash(key) & mask;
    while (table->slots[at].key && strcmp(table->slots[at].key, key) != 0)
        at = (at + 1) & mask;
    return &table->slots[at];
}

static bool grow(arena *memory, map *table)
{
    map larger = {.count = table->count, .capacity = max_size(2 * table->capacity, 16)};
    larger.slots = arena_new(memory, map_slot, larger.capacity);
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < table->capacity; i++) {
        if (table->slots[i].key)
            *find_slot(&larger, table->slots[i].key) = table->slots[i];
    }
    *table = larger;
    return true;
}

void *map_get(const map *table, const char *key)
{
    return table->count > 0 ? find_slot(table, key)->item : NULL;
}

bool map_put(arena *memory, map *table, const char *key, void *item)
{
    if (2 * table->count >= table->capacity && !grow(memory, table))
        return false;
    map_slot *slot = find_slot(table, key);
    table->count += slot->key == NULL;
    *slot = (map_slot){key, item};
    return true;
}
