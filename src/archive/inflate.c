#include "archive/inflate.h"

#include <zlib.h>

#include "base/checked.h"

enum { CHUNK = 1 << 16, LARGEST_STEP = 1 << 30, DEFLATE_BEST_RATIO = 1032 };

struct member_reader {
    const file *source;
    const zip_member *member;
    uint64_t offset, packed_left, left;
    uLong checksum;
    z_stream stream;
    unsigned char chunk[CHUNK];
};

static bool damaged(const member_reader *r, error *err)
{
    return fail(err, ERROR_INPUT, "%s: its member %s is damaged\nGet the file again.",
                r->source->path, r->member->name);
}

static void end_stream(void *stream)
{
    inflateEnd(stream);
}

member_reader *member_open(arena *memory, const zip_archive *zip, const zip_member *member,
                           error *err)
{
    if (!member->is_plain && !member->is_deflated) {
        error_set(err, ERROR_UNSUPPORTED,
                  "%s: %s is encrypted, or compressed by another method than deflate",
                  zip->source->path, member->name);
        return NULL;
    }
    member_reader *r = arena_new(memory, member_reader, 1);
    if (!r)
        return no_memory(err);
    r->source = zip->source;
    r->member = member;
    r->packed_left = member->packed_size;
    r->left = member->size;
    if (!zip_locate_packed(zip, member, &r->offset, err))
        return NULL;
    if (member->is_plain)
        return r;
    if (member->size / DEFLATE_BEST_RATIO > member->packed_size) {
        damaged(r, err);
        return NULL;
    }
    bool ready =
        inflateInit2(&r->stream, -MAX_WBITS) == Z_OK && arena_defer(memory, end_stream, &r->stream);
    return ready ? r : no_memory(err);
}

static bool inflate_exactly(member_reader *r, unsigned char *bytes, size_t size, error *err)
{
    z_stream *stream = &r->stream;
    for (size_t done = 0; done < size;) {
        if (stream->avail_in == 0 && r->packed_left > 0) {
            size_t count = min_size(r->packed_left, CHUNK);
            if (!file_read(r->source, r->offset, r->chunk, count, err))
                return false;
            r->offset += count;
            r->packed_left -= count;
            stream->next_in = r->chunk;
            stream->avail_in = (uInt)count;
        }
        stream->next_out = bytes + done;
        stream->avail_out = (uInt)min_size(size - done, LARGEST_STEP);
        int status = inflate(stream, Z_NO_FLUSH);
        done = (size_t)(stream->next_out - bytes);
        if (status == Z_MEM_ERROR)
            return fail_memory(err);
        if (status != Z_OK && !(status == Z_STREAM_END && done == size))
            return damaged(r, err);
    }
    return true;
}

bool member_read(member_reader *r, void *bytes, size_t size, error *err)
{
    if (size > r->left)
        return damaged(r, err);
    if (size == 0)
        return true;
    uint64_t position = r->member->size - r->left;
    if (r->member->is_plain ? !file_read(r->source, r->offset + position, bytes, size, err)
                            : !inflate_exactly(r, bytes, size, err))
        return false;
    r->left -= size;
    r->checksum = crc32_z(r->checksum, bytes, size);
    return r->left > 0 || r->checksum == r->member->checksum || damaged(r, err);
}
