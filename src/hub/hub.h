/* Files from the Hugging Face Hub, through the cache that the Python clients use. */
#pragma once

#include "base/arena.h"
#include "base/progress.h"

typedef struct hub_name {
    const char *repository; /* "org/name" or "name" */
    const char *revision;   /* "main" unless one was given */
} hub_name;

/* Reads "org/name" or "name", either with "@revision", or a model's URL. Anything else is an
 * ERROR_NOT_FOUND. Makes no request. */
bool hub_parse_name(arena *memory, const char *given, hub_name *name, error *err);

/* One commit of one repository. Released with its arena; one thread at a time. */
typedef struct hub_snapshot hub_snapshot;

/* Resolves the revision to a commit, so that all files come from the same one. When the hub
 * cannot be reached, or in offline mode, the cache answers. `listener` must outlive the result. */
hub_snapshot *hub_open(arena *memory, hub_name name, const progress *listener, error *err);

const char *hub_commit(const hub_snapshot *snapshot);

/* The folder in the cache under which fetched files appear by their names. */
const char *hub_folder(const hub_snapshot *snapshot);

/* Whether only the cache answers. A file that is not found may then still exist on the hub. */
bool hub_is_offline(const hub_snapshot *snapshot);

/* Brings a file into that folder unless it is there. A file that the repository lacks is no
 * error: `*found` is then false. */
bool hub_fetch(hub_snapshot *snapshot, const char *file_name, bool *found, error *err);
