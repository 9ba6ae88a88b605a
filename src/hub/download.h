/* Bringing one file from the hub into the cache. */
#pragma once

#include "hub/cache.h"
#include "hub/remote.h"

/* Puts a file that is present into the snapshot, downloading only the bytes that the cache lacks.
 * A blob gets its name only once its size and checksum are right. */
bool download_file(remote *hub, const hub_cache *cache, const remote_file *facts, error *err);
