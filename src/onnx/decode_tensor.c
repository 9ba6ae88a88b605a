#include <errno.h>
#include <stdlib.h>

#include "base/checked.h"
#include "base/text.h"
#include "onnx/decode.h"
#include "onnx/fields.h"
#include "os/path.h"

/* Shape rules need the contents of small tensors, so those are read at once. */
enum { LARGEST_LOADED = 512 };

typedef struct stored_tensor {
    const char *name;
    dtype type;
    extent size;
    size_t bytes;
    wire_message raw;
    bool has_raw, external;
    const char *location;
    uint64_t offset, length; /* a length of 0 is not stated */
    size_t strings;
} stored_tensor;

static const tensor *refuse(decoder *d, error_kind kind, const stored_tensor *t, const char *why)
{
    error_set(d->err, kind, "%s: the tensor %s %s", d->source->path, t->name, why);
    return NULL;
}

static void decode_external_entry(decoder *d, wire_message entry, stored_tensor *t)
{
    const char *key = decode_name(entry, ENTRY_KEY);
    const char *text = decode_name(entry, ENTRY_VALUE);
    if (text_equal(key, "location"))
        t->location = text;
    if (text_in(key, TEXTS("offset", "length"))) {
        char *end = NULL;
        errno = 0;
        *(text_equal(key, "offset") ? &t->offset : &t->length) = strtoull(text, &end, 10);
        if (errno != 0 || *end != '\0')
            refuse(d, ERROR_INPUT, t, "has an offset or length that is not a number");
    }
}

static stored_tensor describe(decoder *d, wire_message message, const char *name)
{
    stored_tensor t = {.name = name ? name : decode_name(message, TENSOR_NAME), .location = ""};
    buffer dims = {0};
    for (wire_field f; wire_next(&message, &f);) {
        if (f.number == TENSOR_DIMS)
            wire_repeated(&f, WIRE_VARINT, sizeof(int64_t), &dims);
        else if (f.number == TENSOR_TYPE)
            t.type = (dtype)wire_int(&f);
        else if (f.number == TENSOR_RAW)
            t.raw = wire_body(&f);
        else if (f.number == TENSOR_LOCATION)
            t.external = wire_int(&f) == LOCATION_EXTERNAL;
        else if (f.number == TENSOR_EXTERNAL)
            decode_external_entry(d, wire_body(&f), &t);
        t.has_raw |= f.number == TENSOR_RAW;
        t.strings += f.number == TENSOR_STRINGS;
    }
    if (dims.size > sizeof t.size.dims) {
        refuse(d, ERROR_UNSUPPORTED, &t, "has more than 8 axes");
    } else if (dims.data) {
        t.size.rank = (int)(dims.size / sizeof(int64_t));
        memcpy(t.size.dims, dims.data, dims.size);
    }
    buffer_free(&dims);
    return t;
}

static const tensor *from_range(decoder *d, const stored_tensor *t, const file *source,
                                uint64_t offset)
{
    if (offset > source->size || t->bytes > source->size - offset)
        return refuse(d, ERROR_INPUT, t, "lies past the end of its data file");
    if (t->bytes > LARGEST_LOADED)
        return tensor_from_file(d->memory, t->type, t->size, source, offset, d->err);
    char bytes[LARGEST_LOADED];
    if (!file_read(source, offset, bytes, t->bytes, d->err))
        return NULL;
    return tensor_from_bytes(d->memory, t->type, t->size, bytes, d->err);
}

static const tensor *from_data_file(decoder *d, const stored_tensor *t)
{
    if (!path_stays_inside(t->location))
        return refuse(d, ERROR_INPUT, t, "has its data outside the model's folder");
    if (t->length > 0 && t->length != t->bytes)
        return refuse(d, ERROR_INPUT, t,
                      "has a length in its data file that does not fit its shape");
    file *data = map_get(&d->data_files, t->location);
    if (!data) {
        const char *folder = path_parent(d->memory, d->source->path);
        const char *path = folder ? path_join(d->memory, folder, t->location) : NULL;
        if (path && !path_is_file(path))
            error_set(d->err, ERROR_NOT_FOUND,
                      "%s keeps its weights in %s, which is missing\nCopy that file along with it.",
                      d->source->path, path);
        data = path ? file_open(d->memory, path, d->err) : NULL;
        if (!data || !map_put(d->memory, &d->data_files, t->location, data))
            return no_memory(d->err);
    }
    return from_range(d, t, data, t->offset);
}

static const tensor *from_typed_fields(decoder *d, const stored_tensor *t, wire_message message)
{
    buffer items = {0};
    size_t item_size = min_size(dtype_size(t->type), sizeof(int64_t));
    for (wire_field f; wire_next(&message, &f);) {
        if (f.number == TENSOR_FLOATS)
            wire_repeated(&f, WIRE_FIXED32, sizeof(float), &items);
        else if (f.number == TENSOR_DOUBLES)
            wire_repeated(&f, WIRE_FIXED64, sizeof(double), &items);
        else if (f.number == TENSOR_INT32S || f.number == TENSOR_INT64S ||
                 f.number == TENSOR_UINT64S)
            wire_repeated(&f, WIRE_VARINT, item_size, &items);
    }
    const tensor *result = items.size == t->bytes
                               ? tensor_from_bytes(d->memory, t->type, t->size, items.data, d->err)
                               : refuse(d, ERROR_INPUT, t, "does not hold what its shape says");
    buffer_free(&items);
    return result;
}

/* Types of less than a byte are read as the bytes that they are packed in. */
static const tensor *decode_elements(decoder *d, stored_tensor t, size_t count,
                                     wire_message message)
{
    size_t bits = dtype_bits(t.type);
    if (bits < 8) {
        t.size = EXTENT((int64_t)(round_up(count, 8 / bits) / (8 / bits)));
        t.type = DTYPE_UINT8;
    }
    if (!extent_bytes(t.size, t.type, &t.bytes))
        return refuse(d, ERROR_INPUT, &t, "has an impossible shape");
    if (t.external)
        return from_data_file(d, &t);
    if (!t.has_raw)
        return from_typed_fields(d, &t, message);
    if (t.raw.end - t.raw.at != t.bytes)
        return refuse(d, ERROR_INPUT, &t, "does not hold what its shape says");
    return from_range(d, &t, d->source, t.raw.at);
}

static byte_span keep_elements(decoder *d, wire_message message)
{
    buffer fields = {0};
    for (wire_field f; wire_next(&message, &f);) {
        if (f.number != TENSOR_DIMS && f.number != TENSOR_TYPE && f.number != TENSOR_NAME)
            wire_keep(&f, &fields);
    }
    return decode_keep(d, &fields);
}

value *decode_constant(decoder *d, wire_message message, graph *g, const char *name)
{
    stored_tensor t = describe(d, message, name);
    size_t count = 0;
    if (t.type == DTYPE_UNKNOWN)
        refuse(d, ERROR_INPUT, &t, "has no element type");
    else if (!extent_bytes(t.size, DTYPE_UINT8, &count))
        refuse(d, ERROR_INPUT, &t, "has an impossible shape");
    else if (t.type == DTYPE_STRING && t.strings != count)
        refuse(d, ERROR_INPUT, &t, "does not hold what its shape says");
    bool sized = dtype_bits(t.type) > 0;
    const tensor *elements =
        sized && !failed(d->err) ? decode_elements(d, t, count, message) : NULL;
    value *v = failed(d->err) ? NULL : graph_add_constant(g, t.name, elements);
    if (!v)
        return no_memory(d->err);
    v->type = t.type;
    v->shape = shape_of_extent(t.size);
    if (!sized)
        v->encoded = keep_elements(d, message);
    return v;
}

const tensor *decode_plain_tensor(decoder *d, wire_message message, const char *name)
{
    stored_tensor t = describe(d, message, name);
    return dtype_size(t.type) > 0 && !failed(d->err) ? decode_elements(d, t, 0, message) : NULL;
}
