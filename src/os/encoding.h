/* Text files as editors save them. */
#pragma once

#include "base/arena.h"

/* Gives a file's text as valid UTF-8 without a byte order mark, and updates `size`. UTF-16 and
 * UTF-32 are known by their mark and converted into `memory`; UTF-8 is not copied. Anything else
 * is an error that names `name` and the line, and gives NULL. */
const char *encoding_to_utf8(arena *memory, const char *name, const char *bytes, size_t *size,
                             error *err);

/* The same for a user's own texts, which may also be UTF-16 without a mark, or Windows-1252. */
const char *encoding_guess_to_utf8(arena *memory, const char *name, const char *bytes, size_t *size,
                                   error *err);
