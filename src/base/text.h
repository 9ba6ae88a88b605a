/* Questions about C strings. */
#pragma once

#include <stdbool.h>
#include <string.h>

/* NULL equals nothing, not even NULL. */
static inline bool text_equal(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

static inline bool text_starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static inline bool text_ends_with(const char *text, const char *end)
{
    size_t length = strlen(text);
    size_t end_length = strlen(end);
    return length >= end_length && strcmp(text + length - end_length, end) == 0;
}

/* `list` ends with NULL. */
static inline bool text_in(const char *text, const char *const *list)
{
    for (; list && *list; list++) {
        if (text_equal(text, *list))
            return true;
    }
    return false;
}

/* A list for text_in and its like, valid to the end of the block. */
#define TEXTS(...) ((const char *const[]){__VA_ARGS__, NULL})
