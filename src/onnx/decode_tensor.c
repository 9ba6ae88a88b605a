#include <errno.h>
#include <stdlib.h>

#include "base/checked.h"
#include "base/text.h"
#include "onnx/decode.h"
#include "onnx/fields.h"
#include "os/links.h"
#include "os/path.h"

/* Shape rules need the contents of small tensors, so those are read at once. */
enum { LARGEST_LOADED = 512 };

/* Some exporters write a file for each tensor, and a process may have only about 1,000 open. So
 * small data files are read and closed. */
enum { LARGEST_CLOSED_FILE = 32 << 10 };

typedef struct stored_tensor {
    const char *name;
    dtype type;
    extent size;
    bool flattened; /* it has more than MAX_RANK axes, so `size` has one */
    size_t count, bytes;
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

/* False if there are too many axes, which leaves one that counts the elements, or is negative. */
static bool decode_extent(wire_message message, int field_number, extent *size)
{
    buffer items = {0};
    for (wire_field f; wire_next(&message, &f);) {
        if (f.number == field_number)
            wire_repeated(&f, WIRE_VARINT, sizeof(int64_t), &items);
    }
    size_t rank = items.size / sizeof(int64_t);
    *size = rank > MAX_RANK ? EXTENT(1) : (extent){(int)rank};
    for (size_t i = 0; i < rank; i++) {
        int64_t length = 0;
        memcpy(&length, items.data + i * sizeof length, sizeof length);
        if (rank <= MAX_RANK)
            size->dims[i] = length;
        else if (size->dims[0] < 0 || length < 0 ||
                 !checked_mul(size->dims[0], length, &size->dims[0]))
            size->dims[0] = -1;
    }
    buffer_free(&items);
    return rank <= MAX_RANK;
}

static stored_tensor describe(decoder *d, wire_message message, const char *name)
{
    stored_tensor t = {.name = name ? name : decode_name(message, TENSOR_NAME), .location = ""};
    t.flattened = !decode_extent(message, TENSOR_DIMS, &t.size);
    for (wire_field f; wire_next(&message, &f);) {
        if (f.number == TENSOR_TYPE)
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
    if (t.type == DTYPE_UNKNOWN)
        refuse(d, ERROR_INPUT, &t, "has no element type");
    else if (!extent_bytes(t.size, DTYPE_UINT8, &t.count))
        refuse(d, ERROR_INPUT, &t, "has an impossible shape");
    else if (t.type == DTYPE_STRING && t.strings != t.count)
        refuse(d, ERROR_INPUT, &t, "does not hold what its shape says");
    else if (t.external && dtype_bits(t.type) == 0)
        refuse(d, ERROR_UNSUPPORTED, &t, "has external data of a type whose size is not known");
    return t;
}

static const tensor *from_range(decoder *d, const stored_tensor *t, const file *source,
                                uint64_t offset, bool load)
{
    if (offset > source->size || t->bytes > source->size - offset) {
        error_set(d->err, ERROR_INPUT,
                  "%s: the tensor %s lies past the end of its data file %s, which may be cut short",
                  d->source->path, t->name, source->path);
        return NULL;
    }
    if (!expansion_add(&d->bytes, t->bytes, d->source->path, d->err))
        return NULL;
    if (t->bytes > LARGEST_LOADED && !load)
        return tensor_from_file(d->memory, t->type, t->size, source, offset, d->err);
    buffer bytes = {0};
    const tensor *loaded = NULL;
    if (!buffer_extend(&bytes, t->bytes))
        no_memory(d->err);
    else if (file_read(source, offset, bytes.data, t->bytes, d->err))
        loaded = tensor_from_bytes(d->memory, t->type, t->size, bytes.data, d->err);
    buffer_free(&bytes);
    return loaded;
}

static file *open_data_file(decoder *d, const char *location)
{
    const char *folder = path_parent(d->memory, d->source->path);
    const char *path = folder ? path_join(d->memory, folder, location) : NULL;
    if (!path || !array_push(d->memory, &d->data_paths, path))
        return no_memory(d->err);
    if (!path_is_file(path))
        error_set(d->err, ERROR_NOT_FOUND,
                  "%s keeps its weights in %s, which is missing\nCopy that file along with it.",
                  d->source->path, path);
    if (failed(d->err) || !links_stay_inside(d->source->path, path, d->err))
        return NULL;
    file *data = file_open(d->memory, path, d->err);
    d->bytes.stored += data ? data->size : 0;
    return data;
}

static const tensor *from_data_file(decoder *d, const stored_tensor *t)
{
    const char *location = t->location;
    while (text_starts_with(location, "./"))
        location += 2;
    if (!path_stays_inside(location))
        return refuse(d, ERROR_INPUT, t, "has its data outside the model's folder");
    if (t->length > 0 && t->length != t->bytes)
        return refuse(d, ERROR_INPUT, t,
                      "has a length in its data file that does not fit its shape");
    file *data = map_get(&d->data_files, location);
    if (!data)
        data = open_data_file(d, location);
    if (!data)
        return NULL;
    bool small = data->size <= LARGEST_CLOSED_FILE;
    const tensor *result = from_range(d, t, data, t->offset, small);
    if (small)
        return file_close(data, d->err) ? result : NULL;
    return map_put(d->memory, &d->data_files, location, data) ? result : no_memory(d->err);
}

/* Floats that are packed in one field lie in the file just as raw data does. */
static bool find_packed_floats(wire_message message, wire_message *packed)
{
    size_t fields = 0;
    for (wire_field f; fields < 2 && wire_next(&message, &f);) {
        if (f.number == TENSOR_FLOATS || f.number == TENSOR_DOUBLES) {
            *packed = f.body;
            fields += f.type == WIRE_BYTES ? 1 : 2;
        }
    }
    return fields == 1;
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
static const tensor *decode_elements(decoder *d, stored_tensor t, wire_message message)
{
    if (failed(d->err))
        return NULL;
    size_t bits = dtype_bits(t.type);
    if (bits < 8) {
        t.size = EXTENT((int64_t)(round_up(t.count, 8 / bits) / (8 / bits)));
        t.type = DTYPE_UINT8;
    }
    if (!extent_bytes(t.size, t.type, &t.bytes))
        return refuse(d, ERROR_INPUT, &t, "has an impossible shape");
    if (t.external)
        return from_data_file(d, &t);
    if (!t.has_raw && !find_packed_floats(message, &t.raw))
        return from_typed_fields(d, &t, message);
    if (t.raw.end - t.raw.at != t.bytes)
        return refuse(d, ERROR_INPUT, &t, "does not hold what its shape says");
    return from_range(d, &t, d->source, t.raw.at, false);
}

value *decode_constant(decoder *d, wire_message message, graph *g, const char *name)
{
    stored_tensor t = describe(d, message, name);
    const tensor *elements = dtype_bits(t.type) > 0 ? decode_elements(d, t, message) : NULL;
    value *v = failed(d->err) ? NULL : graph_add_constant(g, t.name, t.flattened ? NULL : elements);
    if (!v)
        return no_memory(d->err);
    v->type = t.type;
    v->shape = t.flattened ? SHAPE_UNKNOWN : shape_of_extent(t.size);
    if (!v->constant)
        v->encoded = decode_rest(d, message, MESSAGE_TENSOR, INTS(TENSOR_TYPE, TENSOR_NAME));
    return v;
}

value *decode_sparse_constant(decoder *d, wire_message message, graph *g)
{
    wire_message values = {.source = message.source};
    decode_child(message, SPARSE_VALUES, &values);
    stored_tensor t = describe(d, values, NULL);
    value *v = graph_add_constant(g, t.name, NULL);
    if (!v)
        return no_memory(d->err);
    extent size;
    if (decode_extent(message, SPARSE_DIMS, &size))
        v->shape = shape_of_extent(size);
    v->type = t.type;
    v->is_sparse = true;
    v->encoded = decode_rest(d, values, MESSAGE_TENSOR, INTS(TENSOR_TYPE, TENSOR_NAME));
    byte_span layout = decode_rest(d, message, MESSAGE_SPARSE, INTS(SPARSE_VALUES));
    v->sparse_layout = arena_copy(d->memory, &layout, sizeof layout);
    return v->sparse_layout ? v : no_memory(d->err);
}

const tensor *decode_flat_tensor(decoder *d, wire_message message)
{
    return decode_elements(d, describe(d, message, NULL), message);
}

const tensor *decode_plain_tensor(decoder *d, wire_message message, const char *name)
{
    stored_tensor t = describe(d, message, name);
    return dtype_size(t.type) > 0 && !t.flattened ? decode_elements(d, t, message) : NULL;
}
