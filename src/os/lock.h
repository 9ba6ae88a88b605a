/* Locks between processes, as Python's filelock takes them. On a file system without locks, every
 * attempt succeeds. */
#pragma once

#include "base/arena.h"

/* Locks the file or folder that was opened as `path`, until it is closed. False if another process
 * has the lock, or has removed the file. */
bool lock_descriptor(int descriptor, const char *path);

/* Locks a file of its own until `memory` is freed, or sets `*busy`. */
bool lock_try(arena *memory, const char *path, bool *busy, error *err);
