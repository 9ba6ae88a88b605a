/* Changes one field of a protobuf message, and mends the lengths around it. */
#include <string.h>

#include "mutators.h"
#include "wire/wire.h"
#include "wire/writer.h"

typedef struct field {
    size_t start, body, end;
    int number;
    wire_type type;
} field;

static uint64_t take_varint(const uint8_t *data, size_t size, size_t *at)
{
    uint64_t number = 0;
    for (int shift = 0; shift < 64 && *at < size; shift += 7) {
        uint8_t byte = data[(*at)++];
        number |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return number;
    }
    *at = size + 1;
    return 0;
}

/* Longer fields hold more to change, and are drawn more often. False if this is no message. */
static bool draw_field(const uint8_t *data, size_t size, uint64_t *state, field *drawn)
{
    size_t total = 0;
    for (size_t at = 0; at < size;) {
        field f = {at};
        uint64_t tag = take_varint(data, size, &at);
        f.number = (int)(tag >> 3 & 0xFF);
        f.type = (wire_type)(tag & 7);
        uint64_t first = f.type == WIRE_FIXED32 ? 4 : take_varint(data, size, &at);
        uint64_t length = f.type == WIRE_VARINT ? 0 : first;
        if (f.number == 0 || at > size || length > size - at ||
            (f.type != WIRE_VARINT && f.type != WIRE_BYTES && f.type != WIRE_FIXED32))
            return false;
        f.body = at;
        f.end = at += length;
        size_t weight = 8 + length;
        if (draw(state, total += weight) < weight)
            *drawn = f;
    }
    return total > 0;
}

/* Text, or numbers: raw ones, such as a shape or axes, get another in the place of one. */
static void change_bytes(const uint8_t *data, size_t size, uint64_t *state, wire_writer *out)
{
    enum { SPARE = 4 };
    size_t start = out->bytes.size;
    uint8_t *copy = (uint8_t *)buffer_extend(&out->bytes, size + SPARE);
    if (!copy)
        return;
    memcpy(copy, data, size);
    int64_t number = draw_number(state);
    if (size > 0 && size % sizeof number == 0 && draw(state, 4))
        memcpy(copy + sizeof number * draw(state, size / sizeof number), &number, sizeof number);
    else
        size = LLVMFuzzerMutate(copy, size, size + SPARE);
    out->bytes.size = start + size;
}

static void change(const uint8_t *data, size_t size, uint64_t *state, wire_writer *out)
{
    field f = {0};
    if (!draw_field(data, size, state, &f)) {
        change_bytes(data, size, state, out);
        return;
    }
    enum { DROP, REPEAT, KINDS = 16 };
    size_t kind = f.type == WIRE_FIXED32 ? draw(state, 2) : draw(state, KINDS);
    wire_put_raw(out, data, kind == REPEAT ? f.end : f.start);
    if (kind == REPEAT) {
        wire_put_raw(out, data + f.start, f.end - f.start);
    } else if (kind != DROP && f.type == WIRE_VARINT) {
        wire_put_int(out, f.number, draw_number(state));
    } else if (kind != DROP) {
        wire_mark start = wire_begin(out, f.number);
        change(data + f.body, f.end - f.body, state, out);
        wire_end(out, start);
    }
    wire_put_raw(out, data + f.end, size - f.end);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    uint64_t state = seed;
    if (draw(&state, 5) == 0)
        return LLVMFuzzerMutate(data, size, room);
    wire_writer out = {0};
    change(data, size, &state, &out);
    if (!out.bytes.failed && out.bytes.size > 0 && out.bytes.size <= room)
        memcpy(data, out.bytes.data, size = out.bytes.size);
    buffer_free(&out.bytes);
    return size;
}
