#include <errno.h>
#include <stdlib.h>

#include "base/text.h"
#include "onnx/decode.h"
#include "onnx/fields.h"
#include "os/path.h"

/* Shape rules need the contents of small tensors, so those are read at once. */
enum { LARGEST_LOADED = MAX_RANK * sizeof(int64_t) };

typedef struct stored_tensor {
    const char *name;
    dtype type;
    extent size;
    size_t bytes;
    wire_message raw;
    bool has_raw, external;
    const char *location;
    uint64_t offset;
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
    if (text_equal(key, "offset")) {
        char *end = NULL;
        errno = 0;
        t->offset = strtoull(text, &end, 10);
        if (errno != 0 || *end != '\0')
            refuse(d, ERROR_INPUT, t, "has an offset that is not a number");
    }
}

static stored_tensor describe(decoder *d, wire_message message)
{
    stored_tensor t = {.name = decode_name(message, TENSOR_NAME), .location = ""};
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
    file *data = map_get(&d->data_files, t->location);
    if (!data) {
        const char *folder = path_parent(d->memory, d->source->path);
        const char *path = folder ? path_join(d->memory, folder, t->location) : NULL;
        data = path ? file_open(d->memory, path, d->err) : NULL;
        if (!data || !map_put(d->memory, &d->data_files, t->location, data))
            return no_memory(d->err);
    }
    return from_range(d, t, data, t->offset);
}

static const tensor *from_typed_fields(decoder *d, const stored_tensor *t, wire_message message)
{
    buffer items = {0};
    size_t item_size = dtype_size(t->type);
    for (wire_field f; wire_next(&message, &f);) {
        if (f.number == TENSOR_FLOATS)
            wire_repeated(&f, WIRE_FIXED32, item_size, &items);
        else if (f.number == TENSOR_DOUBLES)
            wire_repeated(&f, WIRE_FIXED64, item_size, &items);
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

const tensor *decode_tensor(decoder *d, wire_message message, const char **name)
{
    stored_tensor t = describe(d, message);
    *name = t.name;
    if (failed(d->err))
        return NULL;
    if (dtype_size(t.type) == 0)
        return refuse(d, ERROR_UNSUPPORTED, &t, "has an element type that cannot be read");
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
