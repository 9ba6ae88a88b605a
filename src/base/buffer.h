/* A growing run of bytes on the heap. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

/* Start from {0}. Once an allocation fails, `failed` stays set and later calls do nothing, so
 * check once at the end. `data` is NULL or ends in a NUL that `size` does not count. */
typedef struct buffer {
    char *data;
    size_t size, capacity;
    bool failed;
} buffer;

void buffer_free(buffer *bytes);

/* Empties the buffer and keeps its memory. */
void buffer_clear(buffer *bytes);

/* Adds `size` bytes for the caller to fill; NULL on failure. */
char *buffer_extend(buffer *bytes, size_t size);

void buffer_append(buffer *bytes, const void *data, size_t size);
void buffer_printf(buffer *bytes, const char *format, ...) PRINTF_LIKE(2, 3);

/* Adds an item to a list for people to read: "a, b, c". */
void buffer_list_item(buffer *bytes, const char *item);

/* The contents as a string, never NULL. */
const char *buffer_text(const buffer *bytes);
