/* Writing a zip archive whose members are not compressed. */
#pragma once

#include "base/arena.h"

/* A member's bytes come in two parts, so that a header need not be copied in front of its data. */
typedef struct zip_entry {
    const char *name;
    const void *parts[2];
    size_t sizes[2];
} zip_entry;

/* The file appears whole or not at all. The same entries give the same bytes. */
bool zip_write(const char *path, const zip_entry *entries, size_t count, error *err);
