/* A hash table from strings to pointers, in an arena. */
#pragma once

#include "base/arena.h"

/* Start from {0}. Keys are not copied and must outlive the map. */
typedef struct map {
    struct map_slot *slots;
    size_t count, capacity;
} map;

/* NULL if the key is absent. */
void *map_get(const map *table, const char *key);

/* Adds or replaces. False when memory runs out. */
bool map_put(arena *memory, map *table, const char *key, void *item);
