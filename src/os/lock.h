/* Lock files, as Python's filelock takes them. */
#pragma once

#include "base/arena.h"

/* Takes the lock until `memory` is freed, or sets `*busy` if another process has it. Succeeds on
 * a file system without locks too. */
bool lock_try(arena *memory, const char *path, bool *busy, error *err);
