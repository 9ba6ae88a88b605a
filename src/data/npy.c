#include "data/npy.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/checked.h"
#include "base/text.h"

static const char magic[] = "\x93NUMPY";
enum { MAGIC_SIZE = 6, LONGEST_HEADER_MIB = 1, ALIGNMENT = 64 };

static const struct {
    const char *code;
    dtype type;
} types[] = {
    {"b1", DTYPE_BOOL},      {"i1", DTYPE_INT8},        {"i2", DTYPE_INT16},
    {"i4", DTYPE_INT32},     {"i8", DTYPE_INT64},       {"u1", DTYPE_UINT8},
    {"u2", DTYPE_UINT16},    {"u4", DTYPE_UINT32},      {"u8", DTYPE_UINT64},
    {"f2", DTYPE_FLOAT16},   {"f4", DTYPE_FLOAT32},     {"f8", DTYPE_FLOAT64},
    {"c8", DTYPE_COMPLEX64}, {"c16", DTYPE_COMPLEX128},
};

typedef struct reading {
    arena *memory;
    const npy_source *source;
    uint64_t left;
    ndarray *array;
    bool big_endian, fortran_order;
    error *err;
} reading;

static bool damaged(const reading *r, const char *problem)
{
    return fail(r->err, ERROR_INPUT, "%s is not a whole NumPy array: %s", r->source->label,
                problem);
}

static bool take(reading *r, void *bytes, size_t size)
{
    if (size > r->left)
        return damaged(r, "it is cut short");
    r->left -= size;
    return r->source->read(r->source->context, bytes, size, r->err);
}

/* The text of a Python dictionary. */
static bool read_header(reading *r, char **header)
{
    unsigned char start[MAGIC_SIZE + 2];
    if (!take(r, start, sizeof start))
        return false;
    if (memcmp(start, magic, MAGIC_SIZE) != 0)
        return damaged(r, "it does not start as one");
    int version = start[MAGIC_SIZE];
    if (version < 1 || version > 3)
        return fail(r->err, ERROR_UNSUPPORTED,
                    "%s has version %d of NumPy's format; 1 to 3 are read", r->source->label,
                    version);
    uint32_t size = 0;
    if (!take(r, &size, version == 1 ? 2 : 4))
        return false;
    if (size > LONGEST_HEADER_MIB << 20)
        return fail(r->err, ERROR_INPUT, "%s has a header longer than the limit of %d MiB",
                    r->source->label, LONGEST_HEADER_MIB);
    *header = arena_alloc(r->memory, size + 1, 1);
    return *header ? take(r, *header, size) : fail_memory(r->err);
}

/* Where a key's value starts; "" if the header lacks it. */
static const char *value_of(const char *header, const char *key)
{
    const char *at = strstr(header, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": ") : "";
}

static bool parse_type(reading *r, const char *text)
{
    if (text[0] == '\0')
        return damaged(r, "its header names no type");
    r->big_endian = text[0] == '>';
    const char *code = text + strspn(text, "<>|=");
    size_t length = strcspn(code, "'\"");
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (strlen(types[i].code) == length && strncmp(code, types[i].code, length) == 0) {
            r->array->type = types[i].type;
            return true;
        }
    }
    if (code[0] == 'O')
        r->array->unread = "holds pickled Python objects, which are never loaded";
    else if (code[0] == 'U' || code[0] == 'S')
        r->array->unread = "holds strings, and only numbers are read";
    else if (code[0] == '[')
        r->array->unread = "holds records, and only numbers are read";
    else
        r->array->unread = arena_printf(r->memory, "has the NumPy type %.*s, which ONNX lacks",
                                        (int)min_size(length, 20), code);
    return r->array->unread || fail_memory(r->err);
}

/* "(2, 3)", "(2,)" or "()". Python 2 wrote "2L". */
static bool parse_shape(reading *r, const char *text)
{
    if (*text++ != '(')
        return damaged(r, "its header has no shape");
    for (r->array->rank = 0; *(text += strspn(text, " ,L")) != ')';) {
        if (*text < '0' || *text > '9')
            return damaged(r, "its shape is not a list of sizes");
        if (r->array->rank == MAX_RANK)
            return fail(r->err, ERROR_UNSUPPORTED, "%s has more than the limit of %d dimensions",
                        r->source->label, MAX_RANK);
        char *end = NULL;
        r->array->dims[r->array->rank++] = strtoll(text, &end, 10);
        text = end;
    }
    return true;
}

static void swap_bytes(const ndarray *array, size_t bytes)
{
    bool is_complex = array->type == DTYPE_COMPLEX64 || array->type == DTYPE_COMPLEX128;
    size_t width = dtype_size(array->type) / (is_complex ? 2 : 1);
    unsigned char *data = array->data;
    for (size_t at = 0; at < bytes; at += width) {
        for (size_t low = at, high = at + width - 1; low < high; low++, high--) {
            unsigned char kept = data[low];
            data[low] = data[high];
            data[high] = kept;
        }
    }
}

/* In Fortran's order, the first index runs fastest. */
static bool reorder(reading *r)
{
    ndarray *array = r->array;
    const char *from = array->data;
    if (!ndarray_allocate(r->memory, array, r->err))
        return false;
    size_t width = dtype_size(array->type);
    for (size_t i = 0, count = ndarray_count(array); i < count; i++) {
        size_t place = 0;
        size_t rest = i;
        for (int axis = 0; axis < array->rank; axis++) {
            size_t size = (size_t)array->dims[axis];
            place = place * size + rest % size;
            rest /= size;
        }
        memcpy((char *)array->data + place * width, from + i * width, width);
    }
    return true;
}

bool npy_read(arena *memory, const npy_source *source, ndarray *array, error *err)
{
    reading r = {memory, source, source->size, array, .err = err};
    char *header = NULL;
    if (!read_header(&r, &header) || !parse_type(&r, value_of(header, "descr")))
        return false;
    if (array->unread)
        return true;
    if (!parse_shape(&r, value_of(header, "shape")))
        return false;
    r.fortran_order = text_starts_with(value_of(header, "fortran_order"), "True");
    size_t bytes = dtype_size(array->type);
    bool fits = true;
    for (int i = 0; i < array->rank; i++)
        fits &= checked_mul(bytes, array->dims[i], &bytes);
    if (!fits || bytes != r.left)
        return fail(err, ERROR_INPUT, "%s claims to be %s %s, but has %" PRIu64 " bytes of data",
                    source->label, dtype_name(array->type), ndarray_print_shape(array).text,
                    r.left);
    if (!ndarray_allocate(memory, array, err) || !take(&r, array->data, bytes))
        return false;
    if (r.big_endian)
        swap_bytes(array, bytes);
    return !r.fortran_order || reorder(&r);
}

bool npy_write_header(buffer *out, const ndarray *array)
{
    const char *code = NULL;
    for (size_t i = 0; i < COUNT_OF(types); i++)
        code = types[i].type == array->type ? types[i].code : code;
    if (!code)
        return false;
    buffer text = {0};
    buffer_printf(&text, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                  dtype_size(array->type) == 1 ? '|' : '<', code);
    for (int i = 0; i < array->rank; i++)
        buffer_printf(&text, "%" PRId64 ", ", array->dims[i]);
    buffer_printf(&text, ")}");
    enum { PREFIX = MAGIC_SIZE + 4 };
    uint16_t size = (uint16_t)(round_up(PREFIX + text.size + 1, ALIGNMENT) - PREFIX);
    buffer_append(out, magic, MAGIC_SIZE);
    buffer_append(out, "\1\0", 2);
    buffer_append(out, &size, sizeof size);
    buffer_printf(out, "%-*s\n", size - 1, buffer_text(&text));
    out->failed |= text.failed;
    buffer_free(&text);
    return true;
}
