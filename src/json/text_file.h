/* The text files that come with a model: JSON, and lists of pieces. */
#pragma once

#include <stdint.h>

#include "base/arena.h"

/* Refuses more bytes than any such file has. */
bool text_file_check_size(const char *name, uint64_t size, error *err);

/* The whole file as valid UTF-8, whatever it was saved in; NULL on failure. */
const char *text_file_load(arena *memory, const char *path, size_t *size, error *err);
