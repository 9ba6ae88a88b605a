#include "wire/reader.h"

#include <inttypes.h>
#include <string.h>

#include "base/checked.h"

enum { DEEPEST_MESSAGE = 100, LARGEST_FIELD_NUMBER = (1 << 29) - 1 };

/* Reading goes back and forth, as between a call and its function, so several pages are kept. */
enum { PAGE_BYTES = 4096, KEPT_PAGES = 16 };

typedef struct page {
    uint64_t end; /* in the file, were it a whole page; 0 until it is loaded */
    uint8_t bytes[PAGE_BYTES];
} page;

struct wire_source {
    arena *memory;
    const file *file;
    const char *kind;
    error *err;
    page pages[KEPT_PAGES];
};

wire_message wire_open(arena *memory, const file *source, const char *kind, error *err)
{
    wire_source *opened = arena_new(memory, wire_source, 1);
    if (!opened)
        return (wire_message){.source = no_memory(err)};
    opened->memory = memory;
    opened->file = source;
    opened->kind = kind;
    opened->err = err;
    return (wire_message){.source = opened, .end = source->size};
}

void wire_complain(const wire_message *where, const char *problem)
{
    const wire_source *s = where->source;
    error_set(s->err, ERROR_INPUT, "%s is not %s: %s at byte %" PRIu64, s->file->path, s->kind,
              problem, where->at);
}

static bool has_room(const wire_message *m, uint64_t size)
{
    if (size <= m->end - m->at)
        return true;
    wire_complain(m, m->depth == 0 ? "it is cut short, or holds something else,"
                                   : "a field overruns its message");
    return false;
}

/* The byte at an offset inside the file, followed by the rest of its page. NULL on failure. */
static inline const uint8_t *byte_at(wire_source *s, uint64_t at)
{
    page *p = &s->pages[at / PAGE_BYTES % KEPT_PAGES];
    uint64_t start = at - at % PAGE_BYTES;
    if (p->end != start + PAGE_BYTES &&
        !file_read(s->file, start, p->bytes, min_size(PAGE_BYTES, s->file->size - start), s->err))
        return NULL;
    p->end = start + PAGE_BYTES;
    return p->bytes + at % PAGE_BYTES;
}

static bool take(wire_message *m, void *out, size_t size)
{
    wire_source *s = m->source;
    if (failed(s->err) || !has_room(m, size))
        return false;
    uint64_t at = m->at;
    m->at += size;
    if (size > PAGE_BYTES)
        return file_read(s->file, at, out, size, s->err);
    for (size_t done = 0, part = 0; done < size; done += part) {
        const uint8_t *bytes = byte_at(s, at + done);
        if (!bytes)
            return false;
        part = min_size(size - done, PAGE_BYTES - (at + done) % PAGE_BYTES);
        memcpy((char *)out + done, bytes, part);
    }
    return true;
}

static inline bool take_varint(wire_message *m, uint64_t *number)
{
    *number = 0;
    if (failed(m->source->err))
        return false;
    for (int i = 0; i < LONGEST_VARINT; i++) {
        const uint8_t *byte = has_room(m, 1) ? byte_at(m->source, m->at++) : NULL;
        if (!byte)
            return false;
        *number |= (uint64_t)(*byte & 0x7F) << (7 * i);
        if (*byte < 0x80)
            return true;
    }
    wire_complain(m, "a number is too long");
    return false;
}

static bool take_scalar(wire_message *m, wire_type type, uint64_t *scalar)
{
    *scalar = 0;
    return type == WIRE_VARINT ? take_varint(m, scalar)
                               : take(m, scalar, type == WIRE_FIXED32 ? 4 : 8);
}

bool wire_next(wire_message *message, wire_field *field)
{
    *field = (wire_field){.start = message->at};
    uint64_t tag = 0;
    if (message->at == message->end || !take_varint(message, &tag))
        return false;
    wire_type type = (wire_type)(tag & 7);
    if (tag >> 3 == 0 || tag >> 3 > LARGEST_FIELD_NUMBER ||
        (type > WIRE_BYTES && type != WIRE_FIXED32)) {
        wire_complain(message, "there is no valid field");
        return false;
    }
    field->number = (int)(tag >> 3);
    field->type = type;
    uint64_t length = 0;
    if (type == WIRE_BYTES ? !take_varint(message, &length) || !has_room(message, length)
                           : !take_scalar(message, type, &field->scalar))
        return false;
    field->body =
        (wire_message){message->source, message->at, message->at + length, message->depth + 1};
    message->at += length;
    return true;
}

static bool expect(const wire_field *field, wire_type type)
{
    if (field->type != type)
        wire_complain(&field->body, "a field has the wrong type");
    return field->type == type;
}

int64_t wire_int(const wire_field *field)
{
    return expect(field, WIRE_VARINT) ? (int64_t)field->scalar : 0;
}

float wire_float(const wire_field *field)
{
    float number = 0;
    if (expect(field, WIRE_FIXED32))
        memcpy(&number, &field->scalar, sizeof number);
    return number;
}

wire_message wire_body(const wire_field *field)
{
    if (expect(field, WIRE_BYTES) && field->body.depth > DEEPEST_MESSAGE)
        wire_complain(&field->body, "messages are nested too deeply, past the limit of 100,");
    return field->body;
}

const char *wire_string(const wire_field *field)
{
    wire_message body = wire_body(field);
    size_t size = body.end - body.at;
    char *text = arena_alloc(body.source->memory, size + 1, 1);
    if (!text)
        no_memory(body.source->err);
    return text && take(&body, text, size) ? text : "";
}

void wire_repeated(const wire_field *field, wire_type item_type, size_t item_size, buffer *items)
{
    wire_message packed = field->body;
    uint64_t item = field->scalar;
    if (field->type != WIRE_BYTES && expect(field, item_type))
        buffer_append(items, &item, item_size);
    while (packed.at < packed.end && take_scalar(&packed, item_type, &item))
        buffer_append(items, &item, item_size);
    if (items->failed)
        no_memory(packed.source->err);
}

void wire_keep(const wire_field *field, buffer *fields)
{
    wire_message whole = field->body;
    whole.at = field->start;
    size_t size = whole.end - whole.at;
    char *room = buffer_extend(fields, size);
    if (room)
        take(&whole, room, size);
    else
        no_memory(whole.source->err);
}
