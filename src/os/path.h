/* Paths and folders. Functions that return a string give NULL when memory runs out. */
#pragma once

#include "base/arena.h"

char *path_join(arena *memory, const char *folder, const char *name);

/* The folder that holds `path`: "." for a bare name. */
char *path_parent(arena *memory, const char *path);

/* What follows the last slash. */
const char *path_name(const char *path);

/* Whether a name that came from a file or a server stays inside the folder it is joined to:
 * relative, and without empty, "." or ".." parts or backslashes. */
bool path_stays_inside(const char *name);

/* These follow symbolic links. */
bool path_is_file(const char *path);
bool path_is_folder(const char *path);
bool path_same(const char *a, const char *b);

/* Whether there is certainly nothing of that name, as opposed to something that may not be read. */
bool path_is_missing(const char *path);

/* Seconds since a regular file was last written; infinite for anything else. */
double path_age(const char *path);

/* Gives a file another name in one step, replacing any file that has it. */
bool path_rename(const char *from, const char *to, error *err);

/* Removes a file or a link if it can. */
void path_remove(const char *path);

/* Makes a symbolic link to `target`. False where that cannot be done. */
bool path_link(const char *target, const char *path);

/* Makes a folder and any missing parents. */
bool folder_create(const char *path, error *err);

/* Likewise, the folder that is to hold `path`. */
bool folder_create_above(arena *memory, const char *path, error *err);

/* The names in a folder, sorted, without "." and "..". */
bool folder_list(arena *memory, const char *path, string_list *names, error *err);

/* Removes a folder and all below it as far as it can, never following a link. */
void folder_remove(const char *path);

/* Likewise, but the folder itself stays. */
void folder_empty(const char *path);

/* An absolute path without links or dots; `path` itself if it cannot be resolved. */
char *path_resolve(arena *memory, const char *path);

/* The same, but a path that cannot be resolved gives NULL and sets `*reason`. */
char *path_resolve_strictly(arena *memory, const char *path, const char **reason);
