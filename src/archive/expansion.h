/* A file may use its bytes more than once, for tied weights, broadcast views or calls of a
 * function, but not so often that a small file could fill a disk. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* Start from {0}, and add the size of each file to `stored` as it is opened. */
typedef struct expansion {
    uint64_t stored, used;
} expansion;

/* Counts `bytes` as used. Past the limit, that is an error which names `path`. */
bool expansion_add(expansion *e, uint64_t bytes, const char *path, error *err);
