/* For this folder only: what the parts of the reader share. */
#pragma once

#include "ir/graph.h"
#include "wire/reader.h"

typedef struct decoder {
    arena *memory;
    const file *source;
    map data_files; /* by location */
    error *err;
} decoder;

/* A TensorProto. NULL on failure. */
const tensor *decode_tensor(decoder *d, wire_message message, const char **name);

/* The string in one field of a message; "" if it has none. */
const char *decode_name(wire_message message, int field_number);

/* Gives a value the type and shape of a ValueInfoProto. */
void decode_value_info(decoder *d, wire_message message, value *v);

/* Moves a buffer's bytes into the arena. */
byte_span decode_keep(decoder *d, buffer *bytes);
