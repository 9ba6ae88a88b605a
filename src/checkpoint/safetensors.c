#include "checkpoint/safetensors.h"

#include <inttypes.h>

#include "base/checked.h"
#include "base/text.h"

enum { LARGEST_HEADER = 100 << 20 }; /* the format's own limit */

#define COPY_AGAIN "\nThe download or copy was probably interrupted. Get the file again."

static dtype parse_type(json name)
{
    static const struct {
        const char *name;
        dtype type;
    } types[] = {
        {"F32", DTYPE_FLOAT32}, {"F16", DTYPE_FLOAT16}, {"BF16", DTYPE_BFLOAT16},
        {"F64", DTYPE_FLOAT64}, {"I64", DTYPE_INT64},   {"I32", DTYPE_INT32},
        {"I16", DTYPE_INT16},   {"I8", DTYPE_INT8},     {"U8", DTYPE_UINT8},
        {"U16", DTYPE_UINT16},  {"U32", DTYPE_UINT32},  {"U64", DTYPE_UINT64},
        {"BOOL", DTYPE_BOOL},
    };
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (text_equal(json_as_string(name, NULL), types[i].name))
            return types[i].type;
    }
    json_complain(name, ERROR_UNSUPPORTED,
                  "is %s, which cannot be read\nSave the weights in float32, float16 or bfloat16.",
                  json_as_string(name, "missing"));
    return DTYPE_UNKNOWN;
}

static extent parse_extent(json dims)
{
    extent size = {0};
    if (json_count(dims) > MAX_RANK)
        json_complain(dims, ERROR_UNSUPPORTED, "has more than %d axes", MAX_RANK);
    for (; size.rank < MAX_RANK && (size_t)size.rank < json_count(dims); size.rank++)
        size.dims[size.rank] = json_as_int(json_at(dims, (size_t)size.rank), -1);
    return size;
}

static const tensor *parse_tensor(arena *memory, json entry, const file *stored,
                                  uint64_t data_start, error *err)
{
    dtype type = parse_type(json_need(entry, "dtype"));
    extent size = parse_extent(json_need(entry, "shape"));
    json offsets = json_need(entry, "data_offsets");
    int64_t from = json_as_int(json_at(offsets, 0), -1);
    int64_t to = json_as_int(json_at(offsets, 1), -1);
    size_t bytes = 0;
    if (from < 0 || to < from || !extent_bytes(size, type, &bytes) || bytes != (size_t)(to - from))
        json_complain(entry, ERROR_INPUT, "has offsets that do not fit its shape");
    else if ((uint64_t)to > stored->size - data_start)
        error_set(err, ERROR_INPUT,
                  "%s is truncated: it has %" PRIu64 " bytes, but its tensors go on" COPY_AGAIN,
                  stored->path, stored->size);
    if (failed(err))
        return NULL;
    return tensor_from_file(memory, type, size, stored, data_start + (uint64_t)from, err);
}

static json read_header(arena *scratch, const file *stored, uint64_t *data_start, error *err)
{
    struct {
        uint64_t length;
        char first;
    } start = {0};
    bool has_start = stored->size > sizeof start.length &&
                     file_read(stored, 0, &start, sizeof start.length + 1, err);
    if (has_start && start.first != '{')
        error_set(err, ERROR_INPUT, "%s is not a safetensors file", stored->path);
    else if (has_start && start.length > LARGEST_HEADER)
        error_set(err, ERROR_INPUT,
                  "%s is not a safetensors file: its header is larger than the limit of %d MiB",
                  stored->path, LARGEST_HEADER >> 20);
    else if (!has_start || start.length > stored->size - sizeof start.length)
        error_set(err, ERROR_INPUT, "%s is truncated: it ends inside its header" COPY_AGAIN,
                  stored->path);
    char *text = failed(err) ? NULL : arena_alloc(scratch, start.length, 1);
    if (!text || !file_read(stored, sizeof start.length, text, start.length, err))
        return (json){.object = no_memory(err)};
    *data_start = sizeof start.length + start.length;
    return json_parse(scratch, stored->path, text, start.length, err);
}

bool safetensors_read(weight_index *index, const file *stored, const char *prefix)
{
    error *err = index->source->err;
    arena scratch = {0};
    uint64_t data_start = 0;
    json header = read_header(&scratch, stored, &data_start, err);
    for (json_member m = json_first(header); m.key && !failed(err); m = json_next(m)) {
        if (text_equal(m.key, "__metadata__"))
            continue;
        const tensor *t = parse_tensor(index->source->memory, m.value, stored, data_start, err);
        weights_add(index, prefix, m.key, t, stored->path);
    }
    arena_free(&scratch);
    return !failed(err);
}
