/* For this folder only: NumPy's format for one array. */
#pragma once

#include "base/buffer.h"
#include "data/array.h"

/* The bytes of a file, or of an archive's member, in order. */
typedef struct npy_source {
    const char *label; /* for messages */
    uint64_t size;
    bool (*read)(void *context, void *bytes, size_t size, error *err);
    void *context;
} npy_source;

/* Fills all but the array's name. The elements end up in C order and this machine's byte order.
 * An array of anything but numbers is left `unread`. */
bool npy_read(arena *memory, const npy_source *source, ndarray *array, error *err);

/* Appends what precedes the elements. False if NumPy lacks the array's type. */
bool npy_write_header(buffer *out, const ndarray *array);
