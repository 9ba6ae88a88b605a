/* Several renames within one folder that take effect all or not at all. A journal lists them first,
 * so that whoever comes after a killed process can take them back. */
#pragma once

#include <stdint.h>

#include "base/arena.h"

typedef struct move {
    const char *from, *to; /* paths that start with the folder's */
    uint64_t identity;     /* of the file, so that no other is ever moved back in its place */
} move;

typedef struct moves {
    arena *memory;
    const char *folder;  /* with a slash at its end */
    const char *journal; /* its path */
    ARRAY(move) list;
} moves;

/* Only the last move may replace a file, since that cannot be taken back. */
bool moves_add(moves *m, const char *from, const char *to, error *err);

/* Makes the moves in order, and removes subfolders that they leave empty. After a failure all is as
 * before, unless the journal is still there. */
bool moves_make(moves *m, error *err);

/* If there is a journal, takes back its moves, unless all of them were made. */
bool moves_recover(const moves *m, error *err);
