/* Where symbolic links may lead from a name that a file gives. Git and tar both carry links, so a
 * stranger's model could otherwise have any file of the user's copied into the output. */
#pragma once

#include "base/arena.h"

/* `path` exists, and was named by the file `naming`. It must really lie in that file's folder, in
 * the folder that `naming` itself is a link into, or among the blobs of a hub cache. */
bool links_stay_inside(const char *naming, const char *path, error *err);
