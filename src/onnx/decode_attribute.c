/* Attributes that hold no graph, and the constants that Constant nodes hold in them. */
#include "base/checked.h"
#include "base/text.h"
#include "onnx/decode.h"
#include "onnx/fields.h"

/* Some writers leave out a value that is zero, and old ones leave out the type. */
int64_t decode_attribute_type(wire_message message)
{
    static const int types_of_fields[] = {
        [ATTRIBUTE_FIELD_FLOAT] = ATTRIBUTE_TYPE_FLOAT,
        [ATTRIBUTE_FIELD_INT] = ATTRIBUTE_TYPE_INT,
        [ATTRIBUTE_FIELD_STRING] = ATTRIBUTE_TYPE_STRING,
        [ATTRIBUTE_FIELD_TENSOR] = ATTRIBUTE_TYPE_TENSOR,
        [ATTRIBUTE_FIELD_GRAPH] = ATTRIBUTE_TYPE_GRAPH,
        [ATTRIBUTE_FIELD_FLOATS] = ATTRIBUTE_TYPE_FLOATS,
        [ATTRIBUTE_FIELD_INTS] = ATTRIBUTE_TYPE_INTS,
        [ATTRIBUTE_FIELD_STRINGS] = ATTRIBUTE_TYPE_STRINGS,
        [ATTRIBUTE_FIELD_GRAPHS] = ATTRIBUTE_TYPE_GRAPHS,
    };
    int64_t stated = 0;
    int64_t implied = 0;
    for (wire_field f; wire_next(&message, &f);) {
        if (f.number == ATTRIBUTE_FIELD_TYPE)
            stated = wire_int(&f);
        else if (f.number < (int)COUNT_OF(types_of_fields) && types_of_fields[f.number])
            implied = types_of_fields[f.number];
    }
    return stated > 0 ? stated : implied;
}

static byte_span numbers(decoder *d, wire_message message, int field, wire_type type)
{
    buffer items = {0};
    for (wire_field f; wire_next(&message, &f);) {
        if (f.number == field)
            wire_repeated(&f, type, type == WIRE_FIXED32 ? sizeof(float) : sizeof(int64_t), &items);
    }
    return decode_keep(d, &items);
}

static float one_float(wire_message message)
{
    float number = 0;
    for (wire_field f; wire_next(&message, &f);) {
        if (f.number == ATTRIBUTE_FIELD_FLOAT)
            number = wire_float(&f);
    }
    return number;
}

/* False if the graph has no kind of attribute for it. */
static bool decode_known_kind(decoder *d, wire_message message, attribute *a)
{
    byte_span items;
    wire_message held;
    switch (decode_attribute_type(message)) {
    case ATTRIBUTE_TYPE_INT:
        a->kind = ATTRIBUTE_INT;
        a->integer = decode_int(message, ATTRIBUTE_FIELD_INT);
        return true;
    case ATTRIBUTE_TYPE_FLOAT:
        a->kind = ATTRIBUTE_FLOAT;
        a->real = one_float(message);
        return true;
    case ATTRIBUTE_TYPE_INTS:
        items = numbers(d, message, ATTRIBUTE_FIELD_INTS, WIRE_VARINT);
        a->kind = ATTRIBUTE_INTS;
        a->integers = (int_list){items.bytes, items.size / sizeof(int64_t)};
        return true;
    case ATTRIBUTE_TYPE_FLOATS:
        items = numbers(d, message, ATTRIBUTE_FIELD_FLOATS, WIRE_FIXED32);
        a->kind = ATTRIBUTE_FLOATS;
        a->reals = (float_list){items.bytes, items.size / sizeof(float)};
        return true;
    case ATTRIBUTE_TYPE_STRING:
        a->kind = ATTRIBUTE_STRING;
        a->string = decode_text(message, ATTRIBUTE_FIELD_STRING);
        return a->string != NULL;
    case ATTRIBUTE_TYPE_TENSOR:
        a->kind = ATTRIBUTE_TENSOR;
        a->tensor = decode_child(message, ATTRIBUTE_FIELD_TENSOR, &held)
                        ? decode_plain_tensor(d, held, a->name)
                        : NULL;
        return a->tensor != NULL;
    default:
        return false;
    }
}

attribute decode_attribute(decoder *d, wire_message message, const char *name)
{
    attribute a = {.name = name};
    if (decode_known_kind(d, message, &a))
        return a;
    byte_span fields = decode_rest(d, message, MESSAGE_ATTRIBUTE, INTS(ATTRIBUTE_FIELD_NAME));
    return (attribute){name, ATTRIBUTE_ENCODED, .encoded = fields};
}

static const tensor *tensor_of_numbers(decoder *d, const attribute *a)
{
    switch (a->kind) {
    case ATTRIBUTE_INT:
        return tensor_from_bytes(d->memory, DTYPE_INT64, (extent){0}, &a->integer, d->err);
    case ATTRIBUTE_FLOAT:
        return tensor_from_bytes(d->memory, DTYPE_FLOAT32, (extent){0}, &a->real, d->err);
    case ATTRIBUTE_INTS:
        return tensor_from_bytes(d->memory, DTYPE_INT64, EXTENT((int64_t)a->integers.count),
                                 a->integers.items, d->err);
    case ATTRIBUTE_FLOATS:
        return tensor_from_bytes(d->memory, DTYPE_FLOAT32, EXTENT((int64_t)a->reals.count),
                                 a->reals.items, d->err);
    default:
        return NULL;
    }
}

value *decode_held_constant(decoder *d, wire_message message, graph *g, const char *name)
{
    wire_message held;
    if (decode_child(message, ATTRIBUTE_FIELD_TENSOR, &held))
        return decode_constant(d, held, g, name);
    attribute a = decode_attribute(d, message, name);
    const tensor *t = failed(d->err) ? NULL : tensor_of_numbers(d, &a);
    value *v = t ? graph_add_constant(g, name, t) : NULL;
    return t && !v ? no_memory(d->err) : v;
}
