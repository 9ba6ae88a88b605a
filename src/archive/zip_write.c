#include "archive/zip_write.h"

#include <string.h>
#include <zlib.h>

#include "base/buffer.h"
#include "os/file.h"
#include "os/path.h"
#include "os/staging.h"

/* Sizes and offsets always take their 64-bit form, so that large archives need no code of their
 * own. The date is 1 January 1980, the earliest there is. */
enum { VERSION_64 = 45, UTF8_NAME = 1 << 11, DATE = 1 << 5 | 1, ZIP64_FIELD = 1 };

typedef struct writing {
    const file *target;
    uint64_t offset;
    buffer directory;
    error *err;
} writing;

static void put(buffer *out, uint64_t number, size_t width)
{
    for (size_t i = 0; i < width; i++)
        buffer_append(out, &(uint8_t){(uint8_t)(number >> 8 * i)}, 1);
}

static bool emit(writing *w, const void *bytes, size_t size)
{
    w->offset += size;
    return size == 0 || file_write(w->target, w->offset - size, bytes, size, w->err);
}

static bool emit_buffer(writing *w, const buffer *bytes)
{
    return bytes->failed ? fail_memory(w->err) : emit(w, bytes->data, bytes->size);
}

/* A member's own header, or its entry in the directory, which also says where the former is. */
static void put_header(buffer *out, const zip_entry *entry, uint64_t checksum,
                       const uint64_t *offset)
{
    size_t wide_size = offset ? 24 : 16;
    buffer_append(out, offset ? "PK\1\2" : "PK\3\4", 4);
    if (offset)
        put(out, VERSION_64, 2);
    put(out, VERSION_64, 2);
    put(out, UTF8_NAME, 2);
    put(out, 0, 4); /* the method and the time */
    put(out, DATE, 2);
    put(out, checksum, 4);
    put(out, UINT64_MAX, 8); /* both sizes */
    put(out, strlen(entry->name), 2);
    put(out, 4 + wide_size, 2);
    if (offset) {
        put(out, 0, 6); /* the comment's length, the disk and the inner attributes */
        put(out, 0, 4); /* the outer attributes */
        put(out, UINT32_MAX, 4);
    }
    buffer_append(out, entry->name, strlen(entry->name));
    put(out, ZIP64_FIELD, 2);
    put(out, wide_size, 2);
    put(out, entry->sizes[0] + entry->sizes[1], 8);
    put(out, entry->sizes[0] + entry->sizes[1], 8);
    if (offset)
        put(out, *offset, 8);
}

static bool write_member(writing *w, const zip_entry *entry)
{
    if (strlen(entry->name) > UINT16_MAX)
        return fail(w->err, ERROR_UNSUPPORTED, "the name %.40s… is too long for a zip archive",
                    entry->name);
    uLong checksum = 0;
    for (size_t i = 0; i < 2; i++) {
        if (entry->sizes[i] > 0)
            checksum = crc32_z(checksum, entry->parts[i], entry->sizes[i]);
    }
    buffer header = {0};
    put_header(&header, entry, checksum, NULL);
    put_header(&w->directory, entry, checksum, &w->offset);
    bool ok = emit_buffer(w, &header) && emit(w, entry->parts[0], entry->sizes[0]) &&
              emit(w, entry->parts[1], entry->sizes[1]);
    buffer_free(&header);
    return ok;
}

static bool write_directory(writing *w, size_t count)
{
    buffer *out = &w->directory;
    uint64_t size = out->size;
    buffer_append(out, "PK\6\6", 4);
    put(out, 44, 8); /* the size of the rest of this record */
    put(out, VERSION_64, 2);
    put(out, VERSION_64, 2);
    put(out, 0, 8); /* disk numbers */
    put(out, count, 8);
    put(out, count, 8);
    put(out, size, 8);
    put(out, w->offset, 8);

    buffer_append(out, "PK\6\7", 4);
    put(out, 0, 4);
    put(out, w->offset + size, 8);
    put(out, 1, 4); /* disks */

    buffer_append(out, "PK\5\6", 4);
    put(out, 0, 4);
    put(out, UINT32_MAX, 4); /* the counts, size and offset are those above */
    put(out, UINT64_MAX, 8);
    put(out, 0, 2);
    return emit_buffer(w, out);
}

static bool write_archive(arena *memory, const char *path, const zip_entry *entries, size_t count,
                          error *err)
{
    file *target = file_create(memory, path, 0, err);
    writing w = {.target = target, .err = err};
    bool ok = target != NULL;
    for (size_t i = 0; ok && i < count; i++)
        ok = write_member(&w, &entries[i]);
    ok = ok && write_directory(&w, count) && file_close(target, err);
    buffer_free(&w.directory);
    return ok;
}

bool zip_write(const char *path, const zip_entry *entries, size_t count, error *err)
{
    arena memory = {0};
    staging place;
    const char *name = path_name(path);
    const char *staged =
        staging_open_for(&place, &memory, path, err) ? staging_path(&place, name, err) : NULL;
    bool ok = staged && write_archive(&memory, staged, entries, count, err) &&
              staging_publish(&place, name, name, err) && staging_commit(&place, err);
    staging_close(&place);
    arena_free(&memory);
    return ok;
}
