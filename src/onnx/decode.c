/* Names, types and shapes. */
#include "onnx/decode.h"

#include "base/text.h"
#include "onnx/fields.h"

const char *decode_name(wire_message message, int field_number)
{
    const char *name = "";
    for (wire_field f; wire_next(&message, &f);) {
        if (f.number == field_number)
            name = wire_string(&f);
    }
    return name;
}

const char *decode_text(wire_message message, int field_number)
{
    wire_message held = {0};
    decode_child(message, field_number, &held);
    const char *text = decode_name(message, field_number);
    return strlen(text) == held.end - held.at ? text : NULL;
}

const char *decode_domain(wire_message message, int field_number)
{
    const char *domain = decode_name(message, field_number);
    return text_equal(domain, "ai.onnx") ? "" : domain;
}

size_t decode_count(wire_message message, int field_number)
{
    size_t count = 0;
    for (wire_field f; wire_next(&message, &f);)
        count += f.number == field_number;
    return count;
}

int64_t decode_int(wire_message message, int field_number)
{
    int64_t number = 0;
    for (wire_field f; wire_next(&message, &f);) {
        if (f.number == field_number)
            number = wire_int(&f);
    }
    return number;
}

bool decode_child(wire_message message, int field_number, wire_message *child)
{
    bool found = false;
    for (wire_field f; wire_next(&message, &f);) {
        if (f.number == field_number)
            *child = wire_body(&f);
        found |= f.number == field_number;
    }
    return found;
}

byte_span decode_keep(decoder *d, buffer *bytes)
{
    byte_span kept = {bytes->failed ? NULL : arena_copy(d->memory, bytes->data, bytes->size),
                      bytes->size};
    buffer_free(bytes);
    return kept.bytes ? kept : (byte_span){.bytes = no_memory(d->err)};
}

static dim decode_dim(wire_message message)
{
    dim result = DIM_UNKNOWN;
    for (wire_field f; wire_next(&message, &f);) {
        if (f.number == DIM_SIZE && wire_int(&f) >= 0)
            result = dim_number(wire_int(&f));
        else if (f.number == DIM_SYMBOL && f.body.end > f.body.at)
            result = dim_symbol(wire_string(&f));
    }
    return result;
}

static shape decode_shape(wire_message message)
{
    shape result = {0};
    for (wire_field f; wire_next(&message, &f);) {
        if (f.number == SHAPE_DIM && result.rank == MAX_RANK)
            return SHAPE_UNKNOWN;
        if (f.number == SHAPE_DIM)
            result.dims[result.rank++] = decode_dim(wire_body(&f));
    }
    return result;
}

/* False if the type is not a tensor's. */
static bool decode_tensor_type(wire_message type, value *v)
{
    bool is_tensor = false;
    for (wire_field outer; wire_next(&type, &outer);) {
        if (outer.number != TYPE_TENSOR)
            continue;
        is_tensor = true;
        wire_message message = wire_body(&outer);
        for (wire_field f; wire_next(&message, &f);) {
            if (f.number == TENSOR_TYPE_ELEMENT)
                v->type = (dtype)wire_int(&f);
            else if (f.number == TENSOR_TYPE_SHAPE)
                v->shape = decode_shape(wire_body(&f));
        }
    }
    return is_tensor;
}

void decode_value_info(decoder *d, wire_message message, value *v)
{
    for (wire_field f; wire_next(&message, &f);) {
        if (f.number == VALUE_INFO_TYPE && !decode_tensor_type(wire_body(&f), v)) {
            buffer encoded = {0};
            wire_keep(&f, &encoded);
            v->other_type = decode_keep(d, &encoded);
        }
    }
}

void decode_declaration(decoder *d, wire_message message, map *declared)
{
    wire_message type;
    wire_message tensor_type;
    if (!decode_child(message, VALUE_INFO_TYPE, &type))
        return;
    declaration found = {0};
    found.info_fields =
        decode_rest(d, message, MESSAGE_OTHER, INTS(VALUE_INFO_NAME, VALUE_INFO_TYPE));
    found.type_fields = decode_rest(d, type, MESSAGE_OTHER, INTS(TYPE_TENSOR));
    if (decode_child(type, TYPE_TENSOR, &tensor_type)) {
        found.type = (dtype)decode_int(tensor_type, TENSOR_TYPE_ELEMENT);
        found.tensor_fields = decode_rest(d, tensor_type, MESSAGE_OTHER, INTS(TENSOR_TYPE_ELEMENT));
    }
    declaration *kept = arena_copy(d->memory, &found, sizeof found);
    if (!kept || !map_put(d->memory, declared, decode_name(message, VALUE_INFO_NAME), kept))
        no_memory(d->err);
}
