/* Names, types and shapes. */
#include "onnx/decode.h"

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
    byte_span kept = {arena_copy(d->memory, bytes->data, bytes->size), bytes->size};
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
