/* Reading protobuf from a file, field by field, without touching what is skipped.
 * After the first error every call gives nothing, so loops end and the caller checks once. */
#pragma once

#include "base/buffer.h"
#include "os/file.h"
#include "wire/wire.h"

typedef struct wire_source wire_source;

/* The unread part of a message. Copy it to read the message again. */
typedef struct wire_message {
    wire_source *source;
    uint64_t at, end;
    int depth;
} wire_message;

typedef struct wire_field {
    int number;
    wire_type type;
    uint64_t start;    /* of the tag */
    uint64_t scalar;   /* unless the type is WIRE_BYTES */
    wire_message body; /* the payload */
} wire_field;

/* The whole file as a message. `kind` completes "<path> is not ..." in errors. */
wire_message wire_open(arena *memory, const file *source, const char *kind, error *err);

/* False at the end of the message. */
bool wire_next(wire_message *message, wire_field *field);

/* Each checks the field's wire type. Strings are never NULL. */
int64_t wire_int(const wire_field *field);
float wire_float(const wire_field *field);
wire_message wire_body(const wire_field *field);
const char *wire_string(const wire_field *field);

/* Appends the items of a repeated field, packed or not, as their low `item_size` bytes each. */
void wire_repeated(const wire_field *field, wire_type item_type, size_t item_size, buffer *items);

/* Appends the field as it stands in the file, tag included. */
void wire_keep(const wire_field *field, buffer *fields);

/* Records that the file is malformed. */
void wire_complain(const wire_message *where, const char *problem);
