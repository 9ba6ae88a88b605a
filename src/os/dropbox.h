/* Receiving a file that another library insists on naming and writing itself. */
#pragma once

#include "os/file.h"

/* A private folder under TMPDIR, which is removed with `memory` at the latest. NULL on failure. */
char *dropbox_create(arena *memory, error *err);

/* Opens the one file in the folder and removes both. A writer that has the file open can go on,
 * and from now on not even a killed process leaves it behind. */
file *dropbox_take(arena *memory, const char *folder, error *err);

/* All that the file holds by now, followed by a NUL. */
char *dropbox_read(arena *memory, const file *taken, error *err);
