/* Preparing files beside their destination, so that each appears whole or not at all. */
#pragma once

#include "base/arena.h"

typedef struct staging {
    arena *memory;
    const char *folder;
    const char *path;    /* the hidden folder inside it where files are prepared */
    const char *own;     /* for a single file, the locked folder that holds `path`; else NULL */
    const char *created; /* the outermost folder that had to be made; NULL if none */
    int lock;
} staging;

/* Makes `folder` if need be, locks it against other processes, and clears what a killed one left.
 * Call staging_close whether or not this succeeds. */
bool staging_open(staging *s, arena *memory, const char *folder, error *err);

/* The same for one file in `folder`, so that others can be written there meanwhile. */
bool staging_open_for(staging *s, arena *memory, const char *folder, const char *name, error *err);

/* Where to prepare a file, with the folders above it made. NULL on failure. */
const char *staging_path(const staging *s, const char *name, error *err);

/* Moves a prepared file into the folder as `final_name`, replacing any that is there. */
bool staging_publish(const staging *s, const char *name, const char *final_name, error *err);

/* Removes a file from the folder, if it is there, and the subfolder that this leaves empty. */
bool staging_remove(const staging *s, const char *name, error *err);

/* Removes what was not published, and the folders that were made if they are still empty. */
void staging_close(staging *s);
