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

/* Adds a TensorProto to a graph's constants, under its own name if `name` is NULL. NULL on failure.
 */
value *decode_constant(decoder *d, wire_message message, graph *g, const char *name);

/* A TensorProto whose type has whole bytes. NULL for any other, and on failure. */
const tensor *decode_plain_tensor(decoder *d, wire_message message, const char *name);

/* An AttributeProto's attribute_type; 0 if nothing tells. */
int64_t decode_attribute_type(wire_message message);

/* An AttributeProto that holds no graph. */
attribute decode_attribute(decoder *d, wire_message message, const char *name);

/* Adds what a Constant node's attribute holds to a graph's constants. NULL if the node has to stay,
 * and on failure. */
value *decode_held_constant(decoder *d, wire_message message, graph *g, const char *name);

/* The message in one field of a message; false if it has none. */
bool decode_child(wire_message message, int field_number, wire_message *child);

/* The string in one field of a message; "" if it has none. */
const char *decode_name(wire_message message, int field_number);

/* Likewise a number; 0 if it has none. */
int64_t decode_int(wire_message message, int field_number);

/* Gives a value the type and shape of a ValueInfoProto. */
void decode_value_info(decoder *d, wire_message message, value *v);

/* Moves a buffer's bytes into the arena. */
byte_span decode_keep(decoder *d, buffer *bytes);
