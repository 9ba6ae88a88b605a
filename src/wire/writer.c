#include "wire/writer.h"

#include <string.h>

#include "wire/wire.h"

static size_t encode_varint(uint8_t out[LONGEST_VARINT], uint64_t number)
{
    size_t size = 0;
    for (; number >= 0x80; number >>= 7)
        out[size++] = (uint8_t)(number | 0x80);
    out[size++] = (uint8_t)number;
    return size;
}

static void put_varint(wire_writer *w, uint64_t number)
{
    uint8_t encoded[LONGEST_VARINT];
    buffer_append(&w->bytes, encoded, encode_varint(encoded, number));
}

static void put_tag(wire_writer *w, int field, wire_type type)
{
    put_varint(w, (uint64_t)field << 3 | type);
}

void wire_put_int(wire_writer *w, int field, int64_t number)
{
    put_tag(w, field, WIRE_VARINT);
    put_varint(w, (uint64_t)number);
}

void wire_put_float(wire_writer *w, int field, float number)
{
    put_tag(w, field, WIRE_FIXED32);
    buffer_append(&w->bytes, &number, sizeof number);
}

void wire_put_bytes(wire_writer *w, int field, const void *bytes, size_t size)
{
    put_tag(w, field, WIRE_BYTES);
    put_varint(w, size);
    buffer_append(&w->bytes, bytes, size);
}

void wire_put_hole(wire_writer *w, int field, uint64_t size, const void *content)
{
    put_tag(w, field, WIRE_BYTES);
    put_varint(w, size);
    if (!array_push(w->memory, &w->holes, (wire_hole){w->bytes.size, size, content}))
        w->bytes.failed = true;
    w->hole_bytes += size;
}

void wire_put_string(wire_writer *w, int field, const char *text)
{
    if (text)
        wire_put_bytes(w, field, text, strlen(text));
}

void wire_put_raw(wire_writer *w, const void *bytes, size_t size)
{
    buffer_append(&w->bytes, bytes, size);
}

wire_mark wire_begin(wire_writer *w, int field)
{
    put_tag(w, field, WIRE_BYTES);
    return (wire_mark){w->bytes.size, w->holes.count, wire_size(w)};
}

/* The length comes before the message but is known only after it, so the message moves up. */
void wire_end(wire_writer *w, wire_mark start)
{
    uint8_t length[LONGEST_VARINT];
    size_t size = encode_varint(length, wire_size(w) - start.size);
    size_t moved = w->bytes.size - start.position;
    if (!buffer_extend(&w->bytes, size))
        return;
    char *message = w->bytes.data + start.position;
    memmove(message + size, message, moved);
    memcpy(message, length, size);
    for (size_t i = start.holes; i < w->holes.count; i++)
        w->holes.items[i].position += size;
}

uint64_t wire_size(const wire_writer *w)
{
    return w->bytes.size + w->hole_bytes;
}
