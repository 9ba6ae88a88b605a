/* Reading one member of a zip archive from its start, whether it is stored or deflated. */
#pragma once

#include "archive/zip.h"

typedef struct member_reader member_reader;

/* Freed with `memory`. The member's size is then one that its bytes in the file can yield. */
member_reader *member_open(arena *memory, const zip_archive *zip, const zip_member *member,
                           error *err);

/* Reads exactly `size` bytes. The read that reaches the member's end also tests its checksum. */
bool member_read(member_reader *r, void *bytes, size_t size, error *err);
