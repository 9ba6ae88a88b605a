#include "base/buffer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"

void buffer_free(buffer *bytes)
{
    free(bytes->data);
    *bytes = (buffer){0};
}

void buffer_clear(buffer *bytes)
{
    bytes->size = 0;
    if (bytes->data)
        bytes->data[0] = '\0';
}

static bool reserve(buffer *bytes, size_t extra)
{
    size_t needed = 0;
    if (!checked_add(bytes->size, extra, &needed) || needed >= PTRDIFF_MAX / 2)
        return false;
    if (needed < bytes->capacity)
        return true;
    size_t capacity = max_size(max_size(needed + 1, 2 * bytes->capacity), 64);
    char *moved = realloc(bytes->data, capacity);
    if (!moved)
        return false;
    bytes->data = moved;
    bytes->capacity = capacity;
    return true;
}

char *buffer_extend(buffer *bytes, size_t size)
{
    if (bytes->failed || !reserve(bytes, size)) {
        bytes->failed = true;
        return NULL;
    }
    char *start = bytes->data + bytes->size;
    bytes->size += size;
    bytes->data[bytes->size] = '\0';
    return start;
}

void buffer_append(buffer *bytes, const void *data, size_t size)
{
    char *room = buffer_extend(bytes, size);
    if (room && size > 0)
        memcpy(room, data, size);
}

void buffer_printf(buffer *bytes, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *room = buffer_extend(bytes, length < 0 ? SIZE_MAX : (size_t)length);
    if (!room)
        return;
    va_start(arguments, format);
    vsnprintf(room, (size_t)length + 1, format, arguments);
    va_end(arguments);
}

void buffer_list_item(buffer *bytes, const char *item)
{
    buffer_printf(bytes, "%s%s", bytes->size > 0 ? ", " : "", item);
}

const char *buffer_text(const buffer *bytes)
{
    return bytes->data ? bytes->data : "";
}
