/* Writing protobuf. Large payloads are left as holes, to be filled in the file itself, so the
 * message in memory stays small however large the file is. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/buffer.h"

typedef struct wire_hole {
    size_t position; /* in `bytes`, which lacks the holes */
    uint64_t size;
    const void *content; /* the caller's own */
} wire_hole;

/* Start from {.memory = ...}, and free `bytes` afterwards. Check `bytes.failed` once at the end. */
typedef struct wire_writer {
    arena *memory;
    buffer bytes;
    ARRAY(wire_hole) holes;
    uint64_t hole_bytes;
} wire_writer;

void wire_put_int(wire_writer *w, int field, int64_t number);
void wire_put_float(wire_writer *w, int field, float number);
void wire_put_bytes(wire_writer *w, int field, const void *bytes, size_t size);
void wire_put_hole(wire_writer *w, int field, uint64_t size, const void *content);

/* NULL writes nothing. */
void wire_put_string(wire_writer *w, int field, const char *text);

/* Fields that are already encoded. */
void wire_put_raw(wire_writer *w, const void *bytes, size_t size);

typedef struct wire_mark {
    size_t position, holes;
    uint64_t size;
} wire_mark;

/* What is written between the two is a nested message. */
wire_mark wire_begin(wire_writer *w, int field);
void wire_end(wire_writer *w, wire_mark start);

/* Holes included. */
uint64_t wire_size(const wire_writer *w);
