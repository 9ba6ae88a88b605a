#include "wire/reader.h"

#include <inttypes.h>
#include <string.h>

#include "base/checked.h"

enum { WINDOW_SIZE = 4096, DEEPEST_MESSAGE = 100, LARGEST_FIELD_NUMBER = (1 << 29) - 1 };

struct wire_source {
    arena *memory;
    const file *file;
    const char *kind;
    error *err;
    uint64_t window_start;
    size_t window_size;
    uint8_t window[WINDOW_SIZE];
};

wire_message wire_open(arena *memory, const file *source, const char *kind, error *err)
{
    wire_source *opened = arena_new(memory, wire_source, 1);
    if (!opened)
        return (wire_message){.source = no_memory(err)};
    *opened = (wire_source){.memory = memory, .file = source, .kind = kind, .err = err};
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

static bool take(wire_message *m, void *out, size_t size)
{
    wire_source *s = m->source;
    if (failed(s->err) || !has_room(m, size))
        return false;
    uint64_t at = m->at;
    m->at += size;
    if (size > WINDOW_SIZE)
        return file_read(s->file, at, out, size, s->err);
    if (at < s->window_start || at + size > s->window_start + s->window_size) {
        s->window_start = at;
        s->window_size = min_size(WINDOW_SIZE, s->file->size - at);
        if (!file_read(s->file, at, s->window, s->window_size, s->err))
            return false;
    }
    memcpy(out, s->window + (at - s->window_start), size);
    return true;
}

static bool take_varint(wire_message *m, uint64_t *number)
{
    *number = 0;
    for (int i = 0; i < LONGEST_VARINT; i++) {
        uint8_t byte = 0;
        if (!take(m, &byte, 1))
            return false;
        *number |= (uint64_t)(byte & 0x7F) << (7 * i);
        if (byte < 0x80)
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
        wire_complain(&field->body, "messages are nested too deeply");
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
