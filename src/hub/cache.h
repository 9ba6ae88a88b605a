/* One repository's part of the cache, laid out as huggingface_hub lays it out (docs/hub.md).
 * Commits, etags, revisions and file names must have been checked before they come here. */
#pragma once

#include "hub/settings.h"

typedef struct hub_cache {
    const hub_settings *settings;
    const char *folder; /* <cache>/models--org--name */
    const char *locks;
    const char *commit, *snapshot; /* set by cache_select */
} hub_cache;

/* Whether text from a server may serve as these in a path. */
bool cache_is_commit(const char *text);
bool cache_is_etag(const char *text);

/* Neither touches the disk. */
bool cache_init(arena *memory, hub_cache *cache, const hub_settings *settings,
                const char *repository, error *err);
bool cache_select(arena *memory, hub_cache *cache, const char *commit, error *err);

/* The commit of a revision that has a snapshot, else NULL. */
const char *cache_find_revision(arena *memory, const hub_cache *cache, const char *revision);

/* These two only save later requests, so a cache that cannot be written is no error. An absence
 * that is not `certain` is noted for this endpoint alone, for an hour, where Python does not
 * look: another endpoint may have the file. */
void cache_note_revision(const hub_cache *cache, const char *revision);
void cache_note_absent(const hub_cache *cache, const char *file_name, bool certain);

bool cache_knows_absent(const hub_cache *cache, const char *file_name);

/* Makes the folders that a download needs, and gives the path of its blob. */
const char *cache_prepare_blob(arena *memory, const hub_cache *cache, const char *etag, error *err);

/* Takes a lock until `memory` is freed, or sets `*busy` if another process has it. A blob's lock
 * is named by its etag. */
bool cache_try_lock(arena *memory, const hub_cache *cache, const char *name, bool *busy,
                    error *err);

/* Makes a locked blob appear in the snapshot. Where there are no symbolic links, a `fresh` blob,
 * which no other snapshot uses, is moved there and any other is copied. */
bool cache_link(arena *memory, const hub_cache *cache, const char *etag, const char *file_name,
                bool fresh, error *err);
