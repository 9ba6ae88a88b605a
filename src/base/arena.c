#include "base/arena.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"

/* With a block for each allocation, AddressSanitizer sees overruns, and tests can fail each one. */
#if defined(OXP_SANITIZED) || defined(OXP_SEPARATE_ALLOCATIONS)
enum { LARGEST_SHARED = 0 };
#else
enum { LARGEST_SHARED = 4096 };
#endif
enum { BLOCK_SIZE = 32 * 1024 };

typedef struct arena_block {
    struct arena_block *next;
    alignas(max_align_t) char bytes[];
} arena_block;

typedef struct arena_cleanup {
    struct arena_cleanup *next;
    void (*release)(void *resource);
    void *resource;
} arena_cleanup;

void arena_free(arena *memory)
{
    /* Work on a copy: an arena may live inside its own memory. */
    arena old = *memory;
    *memory = (arena){0};
    for (arena_cleanup *cleanup = old.cleanups; cleanup; cleanup = cleanup->next)
        cleanup->release(cleanup->resource);
    while (old.blocks) {
        arena_block *next = old.blocks->next;
        free(old.blocks);
        old.blocks = next;
    }
}

static char *add_block(arena *memory, size_t size)
{
    size_t total = 0;
    if (!checked_add(size, sizeof(arena_block), &total) || total > PTRDIFF_MAX)
        return NULL;
    arena_block *block = calloc(1, total);
    if (!block)
        return NULL;
    block->next = memory->blocks;
    memory->blocks = block;
    return block->bytes;
}

void *arena_alloc(arena *memory, size_t count, size_t item_size)
{
    size_t size = 0;
    if (!checked_mul(count, item_size, &size))
        return NULL;
    size = max_size(size, 1);
    if (size > LARGEST_SHARED)
        return add_block(memory, size);

    size = round_up(size, alignof(max_align_t));
    if (size > memory->left) {
        char *bytes = add_block(memory, BLOCK_SIZE);
        if (!bytes)
            return NULL;
        memory->next = bytes;
        memory->left = BLOCK_SIZE;
    }
    void *result = memory->next;
    memory->next += size;
    memory->left -= size;
    return result;
}

void *arena_copy(arena *memory, const void *bytes, size_t size)
{
    void *copy = arena_alloc(memory, size, 1);
    if (copy && size > 0)
        memcpy(copy, bytes, size);
    return copy;
}

char *arena_strndup(arena *memory, const char *text, size_t length)
{
    char *copy = arena_alloc(memory, length + 1, 1);
    if (copy && length > 0)
        memcpy(copy, text, length);
    return copy;
}

char *arena_strdup(arena *memory, const char *text)
{
    return arena_strndup(memory, text, strlen(text));
}

char *arena_vprintf(arena *memory, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, arguments);
    char *text = length < 0 ? NULL : arena_alloc(memory, (size_t)length + 1, 1);
    if (text)
        vsnprintf(text, (size_t)length + 1, format, again);
    va_end(again);
    return text;
}

char *arena_printf(arena *memory, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vprintf(memory, format, arguments);
    va_end(arguments);
    return text;
}

bool arena_defer(arena *memory, void (*release)(void *resource), void *resource)
{
    arena_cleanup *cleanup = arena_new(memory, arena_cleanup, 1);
    if (!cleanup) {
        release(resource);
        return false;
    }
    *cleanup = (arena_cleanup){memory->cleanups, release, resource};
    memory->cleanups = cleanup;
    return true;
}

void *arena_find(const arena *memory, void (*release)(void *resource),
                 bool (*matches)(const void *resource))
{
    for (const arena_cleanup *cleanup = memory->cleanups; cleanup; cleanup = cleanup->next) {
        if (cleanup->release == release && matches(cleanup->resource))
            return cleanup->resource;
    }
    return NULL;
}

bool array_make_room(arena *memory, void *items, size_t count, size_t *capacity, size_t item_size)
{
    if (count < *capacity)
        return true;
    size_t larger = max_size(2 * count, 4);
    void *moved = arena_alloc(memory, larger, item_size);
    if (!moved)
        return false;
    void *old = NULL;
    memcpy(&old, items, sizeof old);
    if (count > 0)
        memcpy(moved, old, count * item_size);
    memcpy(items, &moved, sizeof moved);
    *capacity = larger;
    return true;
}
