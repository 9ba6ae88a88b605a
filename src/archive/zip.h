/* Where the members of a zip archive lie, so that they can be read in place and in any order. */
#pragma once

#include "base/map.h"
#include "os/file.h"

typedef struct zip_member {
    const char *name;
    uint64_t header; /* the offset of its own header */
    uint64_t size, packed_size;
    uint32_t checksum;
    bool is_plain;    /* neither compressed nor encrypted */
    bool is_deflated; /* and not encrypted */
} zip_member;

typedef struct zip_archive {
    const file *source;
    ARRAY(zip_member *) members;
    map by_name;
} zip_archive;

/* Reads the directory. */
bool zip_open(zip_archive *zip, arena *memory, const file *source, error *err);

/* NULL if there is none. */
const zip_member *zip_find(const zip_archive *zip, const char *name);

/* The offset of a plain member's bytes, all of which are then known to be inside the file. */
bool zip_locate(const zip_archive *zip, const zip_member *member, uint64_t *offset, error *err);

/* Likewise for any member's bytes as they lie in the file. */
bool zip_locate_packed(const zip_archive *zip, const zip_member *member, uint64_t *offset,
                       error *err);
