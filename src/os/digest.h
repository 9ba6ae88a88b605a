/* SHA-256, for telling whether something has changed. */
#pragma once

#include "base/arena.h"

/* In hex; NULL on failure. */
const char *digest_of_bytes(arena *memory, const void *bytes, size_t size, error *err);
const char *digest_of_file(arena *memory, const char *path, error *err);
