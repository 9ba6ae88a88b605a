/* Keeps parts of a file encoded. The copy is written elsewhere, so tensors in it that have their
 * elements in a data file take them in. */
#include "base/checked.h"
#include "onnx/decode.h"
#include "onnx/fields.h"

/* The ways from a message to a tensor. */
static message_kind kind_of_field(message_kind parent, int number)
{
    static const struct {
        message_kind parent;
        int number;
        message_kind kind;
    } fields[] = {
        {MESSAGE_MODEL, MODEL_FUNCTION, MESSAGE_FUNCTION},
        {MESSAGE_MODEL, MODEL_TRAINING, MESSAGE_TRAINING},
        {MESSAGE_TRAINING, TRAINING_INITIALIZATION, MESSAGE_GRAPH},
        {MESSAGE_TRAINING, TRAINING_ALGORITHM, MESSAGE_GRAPH},
        {MESSAGE_FUNCTION, FUNCTION_NODE, MESSAGE_NODE},
        {MESSAGE_FUNCTION, FUNCTION_DEFAULT, MESSAGE_ATTRIBUTE},
        {MESSAGE_GRAPH, GRAPH_NODE, MESSAGE_NODE},
        {MESSAGE_GRAPH, GRAPH_INITIALIZER, MESSAGE_TENSOR},
        {MESSAGE_GRAPH, GRAPH_SPARSE_INITIALIZER, MESSAGE_SPARSE},
        {MESSAGE_NODE, NODE_ATTRIBUTE, MESSAGE_ATTRIBUTE},
        {MESSAGE_ATTRIBUTE, ATTRIBUTE_FIELD_TENSOR, MESSAGE_TENSOR},
        {MESSAGE_ATTRIBUTE, ATTRIBUTE_FIELD_TENSORS, MESSAGE_TENSOR},
        {MESSAGE_ATTRIBUTE, ATTRIBUTE_FIELD_GRAPH, MESSAGE_GRAPH},
        {MESSAGE_ATTRIBUTE, ATTRIBUTE_FIELD_GRAPHS, MESSAGE_GRAPH},
        {MESSAGE_ATTRIBUTE, ATTRIBUTE_FIELD_SPARSE, MESSAGE_SPARSE},
        {MESSAGE_ATTRIBUTE, ATTRIBUTE_FIELD_SPARSES, MESSAGE_SPARSE},
        {MESSAGE_SPARSE, SPARSE_VALUES, MESSAGE_TENSOR},
        {MESSAGE_SPARSE, SPARSE_INDICES, MESSAGE_TENSOR},
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (fields[i].parent == parent && fields[i].number == number)
            return fields[i].kind;
    }
    return MESSAGE_OTHER;
}

static bool listed(int_list numbers, int number)
{
    for (size_t i = 0; i < numbers.count; i++) {
        if (numbers.items[i] == number)
            return true;
    }
    return false;
}

static void take_in_elements(decoder *d, wire_message message, wire_writer *out)
{
    const tensor *t = decode_flat_tensor(d, message);
    arena scratch = {0};
    const void *bytes = t ? tensor_load(&scratch, t, d->err) : NULL;
    if (bytes)
        wire_put_bytes(out, TENSOR_RAW, bytes, tensor_bytes(t));
    arena_free(&scratch);
}

static void copy_fields(decoder *d, wire_message message, message_kind kind, int_list skipped,
                        wire_writer *out)
{
    bool external =
        kind == MESSAGE_TENSOR && decode_int(message, TENSOR_LOCATION) == LOCATION_EXTERNAL;
    if (external)
        take_in_elements(d, message, out);
    for (wire_field f; wire_next(&message, &f);) {
        bool outdated = external && (f.number == TENSOR_LOCATION || f.number == TENSOR_EXTERNAL);
        if (!outdated && !listed(skipped, f.number))
            decode_copy(d, &f, kind, out);
    }
}

void decode_copy(decoder *d, const wire_field *field, message_kind parent, wire_writer *out)
{
    message_kind kind = kind_of_field(parent, field->number);
    if (kind == MESSAGE_OTHER) {
        wire_keep(field, &out->bytes);
        return;
    }
    wire_mark start = wire_begin(out, field->number);
    copy_fields(d, wire_body(field), kind, (int_list){0}, out);
    wire_end(out, start);
}

byte_span decode_rest(decoder *d, wire_message message, message_kind kind, int_list skipped)
{
    wire_writer out = {0};
    copy_fields(d, message, kind, skipped, &out);
    return decode_keep(d, &out.bytes);
}
