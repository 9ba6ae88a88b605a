/* An arena hands out memory that is all freed at once. One thread at a time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

/* Start from {0}. Every function that allocates returns NULL or false when memory runs out. */
typedef struct arena {
    struct arena_block *blocks;
    struct arena_cleanup *cleanups;
    char *next;
    size_t left;
} arena;

/* Runs the cleanups, newest first, and frees the memory. The arena can then be used again. */
void arena_free(arena *memory);

/* Zeroed room for `count` items, aligned for any type. Not NULL for a count of zero. */
void *arena_alloc(arena *memory, size_t count, size_t item_size);
#define arena_new(memory, type, count) ((type *)arena_alloc(memory, count, sizeof(type)))

void *arena_copy(arena *memory, const void *bytes, size_t size);
char *arena_strndup(arena *memory, const char *text, size_t length);
char *arena_strdup(arena *memory, const char *text);
char *arena_printf(arena *memory, const char *format, ...) PRINTF_LIKE(2, 3);
char *arena_vprintf(arena *memory, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

/* Ties a resource to the arena's life. On failure the resource is released at once. */
bool arena_defer(arena *memory, void (*release)(void *resource), void *resource);

/* The first resource that was tied with `release` and that `matches`; NULL if there is none. */
void *arena_find(const arena *memory, void (*release)(void *resource),
                 bool (*matches)(const void *resource));

/* A growing array in an arena: `ARRAY(int) numbers = {0}; array_push(memory, &numbers, 7);`.
 * Growing moves the items. `array` is evaluated more than once. */
#define ARRAY(type)             \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }
#define array_push(memory, array, ...)                                                    \
    (array_make_room(memory, (void *)&(array)->items, (array)->count, &(array)->capacity, \
                     sizeof(__typeof__(*(array)->items))) &&                              \
     ((array)->items[(array)->count] = (__VA_ARGS__), (array)->count++, true))

/* For array_push. `items` is the address of the array's pointer. */
bool array_make_room(arena *memory, void *items, size_t count, size_t *capacity, size_t item_size);

typedef ARRAY(const char *) string_list;
