#include "archive/zip.h"

#include <string.h>

#include "base/checked.h"

/* The sizes of the records' fixed parts. */
enum { END = 22, LOCATOR_64 = 20, END_64 = 56, ENTRY = 46, HEADER = 30 };
enum { STORED = 0, DEFLATED = 8 };
enum { LONGEST_COMMENT = 0xFFFF, LARGEST_DIRECTORY = 64 << 20, MOST_MEMBERS = 200000 };

typedef struct directory {
    uint64_t offset, size;
} directory;

static uint64_t number(const char *bytes, size_t width)
{
    uint64_t result = 0;
    for (size_t i = width; i-- > 0;)
        result = result << 8 | (unsigned char)bytes[i];
    return result;
}

static bool damaged(const file *source, error *err)
{
    return fail(err, ERROR_INPUT, "%s is a damaged zip archive\nGet the file again.", source->path);
}

static bool read_record(const file *source, uint64_t offset, const char *signature, char *record,
                        size_t size, error *err)
{
    return (offset <= source->size && size <= source->size - offset &&
            file_read(source, offset, record, size, err) && memcmp(record, signature, 4) == 0) ||
           damaged(source, err);
}

static bool find_directory(arena *memory, const file *source, directory *found, error *err)
{
    size_t size = min_size(source->size, LOCATOR_64 + END + LONGEST_COMMENT);
    char *tail = arena_alloc(memory, size, 1);
    if (!tail || !file_read(source, source->size - size, tail, size, err))
        return fail_memory(err);
    for (size_t from_end = END; from_end <= size; from_end++) {
        const char *end = tail + size - from_end;
        if (memcmp(end, "PK\5\6", 4) != 0)
            continue;
        *found = (directory){number(end + 16, 4), number(end + 12, 4)};
        if (end - tail < LOCATOR_64 || memcmp(end - LOCATOR_64, "PK\6\7", 4) != 0)
            return true;
        char wide[END_64];
        if (!read_record(source, number(end - LOCATOR_64 + 8, 8), "PK\6\6", wide, END_64, err))
            return false;
        *found = (directory){number(wide + 48, 8), number(wide + 40, 8)};
        return true;
    }
    return fail(err, ERROR_INPUT,
                "%s is truncated: it lacks the directory that ends a zip archive\n"
                "The download or copy was probably interrupted. Get the file again.",
                source->path);
}

/* Those of the size, packed size and offset that overflow 32 bits are in an extra field. */
static void widen(uint64_t fields[3], const char *extra, size_t size)
{
    enum { ZIP64_FIELD = 1 };
    for (size_t at = 0; at + 4 <= size; at += 4 + number(extra + at + 2, 2)) {
        if (number(extra + at, 2) != ZIP64_FIELD)
            continue;
        for (size_t i = 0, next = at + 4; i < 3 && next + 8 <= size; i++) {
            if (fields[i] == UINT32_MAX) {
                fields[i] = number(extra + next, 8);
                next += 8;
            }
        }
        return;
    }
}

static bool add_member(zip_archive *zip, arena *memory, const char *entry)
{
    size_t name_length = number(entry + 28, 2);
    uint64_t fields[] = {number(entry + 24, 4), number(entry + 20, 4), number(entry + 42, 4)};
    widen(fields, entry + ENTRY + name_length, number(entry + 30, 2));
    zip_member *member = arena_new(memory, zip_member, 1);
    const char *name = arena_strndup(memory, entry + ENTRY, name_length);
    if (!member || !name)
        return false;
    bool encrypted = number(entry + 8, 2) & 1;
    uint64_t method = number(entry + 10, 2);
    *member = (zip_member){name,
                           fields[2],
                           fields[0],
                           fields[1],
                           (uint32_t)number(entry + 16, 4),
                           !encrypted && method == STORED,
                           !encrypted && method == DEFLATED};
    return array_push(memory, &zip->members, member) &&
           map_put(memory, &zip->by_name, name, member);
}

bool zip_open(zip_archive *zip, arena *memory, const file *source, error *err)
{
    *zip = (zip_archive){.source = source};
    directory list = {0};
    if (!find_directory(memory, source, &list, err))
        return false;
    if (list.offset > source->size || list.size > source->size - list.offset)
        return damaged(source, err);
    if (list.size > LARGEST_DIRECTORY)
        return fail(err, ERROR_UNSUPPORTED, "%s: its directory is larger than the limit of %d MiB",
                    source->path, LARGEST_DIRECTORY >> 20);
    char *entry = arena_alloc(memory, list.size, 1);
    if (!entry || !file_read(source, list.offset, entry, list.size, err))
        return fail_memory(err);
    for (size_t left = list.size; left > 0;) {
        if (left < ENTRY || memcmp(entry, "PK\1\2", 4) != 0)
            return damaged(source, err);
        size_t size = ENTRY + number(entry + 28, 2) + number(entry + 30, 2) + number(entry + 32, 2);
        if (size > left)
            return damaged(source, err);
        if (zip->members.count == MOST_MEMBERS)
            return fail(err, ERROR_UNSUPPORTED, "%s has more than the limit of %d members",
                        source->path, MOST_MEMBERS);
        if (!add_member(zip, memory, entry))
            return fail_memory(err);
        entry += size;
        left -= size;
    }
    return true;
}

const zip_member *zip_find(const zip_archive *zip, const char *name)
{
    return map_get(&zip->by_name, name);
}

bool zip_locate(const zip_archive *zip, const zip_member *member, uint64_t *offset, error *err)
{
    const file *source = zip->source;
    if (!member->is_plain)
        return fail(err, ERROR_UNSUPPORTED,
                    "%s: %s is compressed or encrypted, so it cannot be read in place\n"
                    "The file was unpacked and zipped again. Use the original, or zip it without "
                    "compression (zip -0).",
                    source->path, member->name);
    return zip_locate_packed(zip, member, offset, err);
}

bool zip_locate_packed(const zip_archive *zip, const zip_member *member, uint64_t *offset,
                       error *err)
{
    const file *source = zip->source;
    uint64_t size = member->is_plain ? member->size : member->packed_size;
    char header[HEADER];
    if (!read_record(source, member->header, "PK\3\4", header, HEADER, err))
        return false;
    *offset = member->header + HEADER + number(header + 26, 2) + number(header + 28, 2);
    return (*offset <= source->size && size <= source->size - *offset) || damaged(source, err);
}
