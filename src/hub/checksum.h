/* The hub's etags are checksums: SHA-256 for a large file, git's blob SHA-1 for a small one. */
#pragma once

#include "base/progress.h"
#include "os/file.h"

/* False for the etags of servers that make up their own. */
bool checksum_in_etag(const char *etag);

/* Whether the file's `size` bytes have the checksum in `etag`, which must hold one. The listener
 * is told, under `subject`, that the download is complete, and may cancel. */
bool checksum_matches(const file *source, const char *etag, const progress *listener,
                      const char *subject, bool *matches, error *err);
