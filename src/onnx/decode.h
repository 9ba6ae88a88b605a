/* For this folder only: what the parts of the reader share. */
#pragma once

#include "archive/expansion.h"
#include "ir/graph.h"
#include "wire/reader.h"
#include "wire/writer.h"

typedef struct decoder {
    arena *memory;
    const file *source;
    map data_files; /* by location */
    string_list data_paths;
    error *err;
    arena scratch; /* lives while the file is read */
    bool inlines, sorts;
    const char *undefined; /* the name that reading stopped at */
    value left_out;        /* what a name stands for if a call gives it no value */
    map functions, function_domains;
    size_t expanded_nodes, imports;
    expansion bytes; /* of tensors, and of what calls read again */
} decoder;

typedef enum message_kind {
    MESSAGE_OTHER, /* one that can hold no tensor */
    MESSAGE_MODEL,
    MESSAGE_TRAINING,
    MESSAGE_FUNCTION,
    MESSAGE_GRAPH,
    MESSAGE_NODE,
    MESSAGE_ATTRIBUTE,
    MESSAGE_SPARSE,
    MESSAGE_TENSOR,
} message_kind;

/* Appends a field of a message, to be written back. */
void decode_copy(decoder *d, const wire_field *field, message_kind parent, wire_writer *out);

/* Likewise all the fields of a message but those skipped, in the arena. */
byte_span decode_rest(decoder *d, wire_message message, message_kind kind, int_list skipped);

/* Adds a TensorProto to a graph's constants, under its own name if `name` is NULL. NULL on failure.
 */
value *decode_constant(decoder *d, wire_message message, graph *g, const char *name);

/* Likewise a SparseTensorProto. */
value *decode_sparse_constant(decoder *d, wire_message message, graph *g);

/* The elements of a TensorProto of any rank. NULL on failure. */
const tensor *decode_flat_tensor(decoder *d, wire_message message);

/* A TensorProto of at most MAX_RANK axes whose type has whole bytes. NULL for any other, and on
 * failure. */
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

/* Likewise, but NULL if it holds a NUL. */
const char *decode_text(wire_message message, int field_number);

/* Likewise, with "" for both spellings of the standard domain. */
const char *decode_domain(wire_message message, int field_number);

size_t decode_count(wire_message message, int field_number);

/* The number in one field of a message; 0 if it has none. */
int64_t decode_int(wire_message message, int field_number);

/* Gives a value the type and shape of a ValueInfoProto. */
void decode_value_info(decoder *d, wire_message message, value *v);

/* Adds a ValueInfoProto to a model's declared inputs or outputs. */
void decode_declaration(decoder *d, wire_message message, map *declared);

/* Moves a buffer's bytes into the arena. */
byte_span decode_keep(decoder *d, buffer *bytes);
