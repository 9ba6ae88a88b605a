/* Preparing files beside their destination, so that they appear together or not at all. */
#pragma once

#include "os/moves.h"

typedef struct staging {
    arena *memory;
    const char *folder;
    const char *hidden;  /* the folder inside it where the work is done; NULL until it is ours */
    const char *created; /* the outermost folder that had to be made; NULL if none */
    int lock;
    moves plan;
} staging;

/* Makes `folder` if need be, locks it against other processes, and undoes what a killed one left.
 * Call staging_close whether or not this succeeds. */
bool staging_open(staging *s, arena *memory, const char *folder, error *err);

/* The same for the one file `path`, so that others can be written beside it meanwhile. */
bool staging_open_for(staging *s, arena *memory, const char *path, error *err);

/* Where to prepare a file, with the folders above it made. NULL on failure. */
const char *staging_path(const staging *s, const char *name, error *err);

/* These two only plan. One has a prepared file move into the folder as `final_name`, replacing any
 * that is there, and the other has a file of the folder go, if it is there. */
bool staging_publish(staging *s, const char *name, const char *final_name, error *err);
bool staging_withdraw(staging *s, const char *name, error *err);

/* Carries out the plan in its order, or none of it. A file that is replaced goes just before its
 * successor comes, and the last one in the same instant. */
bool staging_commit(staging *s, error *err);

/* Removes what was not published, and the folders that were made if they are still empty. */
void staging_close(staging *s);
