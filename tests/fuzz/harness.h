/* What the fuzz targets share. Readers take paths, so an input is written to a scratch folder. */
#pragma once

#include <stdint.h>

#include "base/arena.h"

typedef struct fuzz {
    const uint8_t *data;
    size_t size;
    const char *folder; /* the same for all inputs of a process, and not emptied between them */
    arena memory;
    error err;
} fuzz;

/* Each target defines this. Any refusal is fine, but an ERROR_INTERNAL counts as a crash. */
void fuzz_read(fuzz *f);

/* Writes a file in the folder, and gives its path. */
const char *fuzz_write(fuzz *f, const char *name, const void *bytes, size_t size);

/* Counts as a crash unless the promise holds. */
void fuzz_require(bool holds, const char *promise);

/* Runs the target on one input, and gives its verdict. */
error fuzz_run(const uint8_t *data, size_t size);
