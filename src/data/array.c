#include "data/array.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/checked.h"
#include "base/text.h"
#include "tensor/kernels.h"

/* The numbers that a type holds lie from `lowest` to just below `beyond`. */
typedef struct range {
    double lowest, beyond;
} range;

static range range_of(dtype type)
{
    double span = ldexp(1, (int)dtype_bits(type));
    switch (type) {
    case DTYPE_BOOL:
        return (range){0, 2};
    case DTYPE_UINT8:
    case DTYPE_UINT16:
    case DTYPE_UINT32:
    case DTYPE_UINT64:
        return (range){0, span};
    case DTYPE_INT8:
    case DTYPE_INT16:
    case DTYPE_INT32:
    case DTYPE_INT64:
        return (range){-span / 2, span / 2};
    case DTYPE_FLOAT16:
        return (range){-65519, 65520};
    case DTYPE_BFLOAT16:
        return (range){-0x1.FEp127, 0x1.FFp127};
    case DTYPE_FLOAT32:
        return (range){-0x1.FFFFFEp127, 0x1.FFFFFFp127};
    case DTYPE_FLOAT64:
        return (range){-INFINITY, INFINITY};
    default:
        return (range){0, 0};
    }
}

const ndarray *ndarray_find(ndarray_list arrays, const char *name)
{
    for (size_t i = 0; i < arrays.count; i++) {
        if (text_equal(arrays.items[i].name, name))
            return &arrays.items[i];
    }
    return NULL;
}

size_t ndarray_count(const ndarray *array)
{
    size_t count = 1;
    for (int i = 0; i < array->rank; i++)
        count *= (size_t)array->dims[i];
    return count;
}

extent_text ndarray_print_shape(const ndarray *array)
{
    extent_text out = {"["};
    size_t at = 1;
    for (int i = 0; i < array->rank; i++) {
        char size[21] = "?";
        if (array->dims[i] >= 0)
            snprintf(size, sizeof size, "%" PRId64, array->dims[i]);
        at += (size_t)snprintf(out.text + at, sizeof out.text - at, "%s%s", i ? ", " : "", size);
    }
    out.text[at] = ']';
    return out;
}

bool ndarray_allocate(arena *memory, ndarray *array, error *err)
{
    size_t count = 1;
    for (int i = 0; i < array->rank; i++) {
        if (!checked_mul(count, array->dims[i], &count))
            return fail_memory(err);
    }
    array->data = arena_alloc(memory, count, dtype_size(array->type));
    return array->data || fail_memory(err);
}

bool ndarray_is_numeric(const ndarray *array)
{
    return range_of(array->type).beyond > 0;
}

bool ndarray_is_real(const ndarray *array)
{
    return array->type == DTYPE_FLOAT32 || array->type == DTYPE_FLOAT64 ||
           array->type == DTYPE_FLOAT16 || array->type == DTYPE_BFLOAT16;
}

double ndarray_get(const ndarray *array, size_t index)
{
    const void *data = array->data;
    float widened = 0;
    switch (array->type) {
    case DTYPE_FLOAT32:
        return ((const float *)data)[index];
    case DTYPE_FLOAT64:
        return ((const double *)data)[index];
    case DTYPE_FLOAT16:
        kernels_best()->widen_float16((const uint16_t *)data + index, &widened, 1);
        return widened;
    case DTYPE_BFLOAT16:
        kernels_best()->widen_bfloat16((const uint16_t *)data + index, &widened, 1);
        return widened;
    case DTYPE_INT8:
        return ((const int8_t *)data)[index];
    case DTYPE_INT16:
        return ((const int16_t *)data)[index];
    case DTYPE_INT32:
        return ((const int32_t *)data)[index];
    case DTYPE_INT64:
        return (double)((const int64_t *)data)[index];
    case DTYPE_UINT16:
        return ((const uint16_t *)data)[index];
    case DTYPE_UINT32:
        return ((const uint32_t *)data)[index];
    case DTYPE_UINT64:
        return (double)((const uint64_t *)data)[index];
    case DTYPE_BOOL:
        return ((const uint8_t *)data)[index] != 0;
    default:
        return ((const uint8_t *)data)[index];
    }
}

/* The nearest 16-bit float with that many bits of fraction; ties go to the even one. */
static uint16_t narrow(double number, int fraction_bits)
{
    unsigned sign = signbit(number) ? 0x8000 : 0;
    unsigned infinity = 0x7FFFU >> fraction_bits << fraction_bits;
    if (!isfinite(number))
        return (uint16_t)(sign | infinity | (isnan(number) ? 1U << (fraction_bits - 1) : 0));
    int least = 2 - (1 << (14 - fraction_bits));
    int exponent = fabs(number) < ldexp(1, least) ? least : ilogb(number);
    /* The leading 1 of a normal number carries into the exponent's field. */
    unsigned digits = (unsigned)nearbyint(ldexp(fabs(number), fraction_bits - exponent));
    return (uint16_t)(sign | (((unsigned)(exponent - least) << fraction_bits) + digits));
}

void ndarray_set(const ndarray *array, size_t index, double number)
{
    void *data = array->data;
    if (array->type == DTYPE_FLOAT32) {
        ((float *)data)[index] = (float)number;
    } else if (array->type == DTYPE_FLOAT64) {
        ((double *)data)[index] = number;
    } else if (ndarray_is_real(array)) {
        ((uint16_t *)data)[index] = narrow(number, array->type == DTYPE_FLOAT16 ? 10 : 7);
    } else {
        /* Like the rest of the project, this takes the machine to be little-endian. */
        uint64_t bits = number < 0 ? (uint64_t)(int64_t)number : (uint64_t)number;
        size_t size = dtype_size(array->type);
        memcpy((char *)data + index * size, &bits, size);
    }
}

void ndarray_read_floats(const ndarray *array, size_t first, size_t count, float *out)
{
    if (count == 0)
        return;
    if (array->type == DTYPE_FLOAT32) {
        memcpy(out, (const float *)array->data + first, count * sizeof(float));
    } else if (array->type == DTYPE_FLOAT16) {
        kernels_best()->widen_float16((const uint16_t *)array->data + first, out, count);
    } else {
        for (size_t i = 0; i < count; i++)
            out[i] = (float)ndarray_get(array, first + i);
    }
}

static bool holds(const ndarray *target, range limits, double number)
{
    bool inside = number >= limits.lowest && number < limits.beyond;
    if (ndarray_is_real(target))
        return inside || !isfinite(number);
    /* Beyond 2^53, the number may have been rounded on its way here. */
    return inside && number == floor(number) && fabs(number) < 0x1p53;
}

bool ndarray_convert(arena *memory, ndarray *array, dtype type, const char *origin, error *err)
{
    if (array->type == type)
        return true;
    ndarray converted = *array;
    converted.type = type;
    if (!ndarray_is_numeric(array) || !ndarray_is_numeric(&converted))
        return fail(err, ERROR_INPUT, "%s: %s is %s, but the graph takes %s", origin, array->name,
                    dtype_name(array->type), dtype_name(type));
    if (!ndarray_allocate(memory, &converted, err))
        return false;
    range limits = range_of(type);
    for (size_t i = 0, count = ndarray_count(array); i < count; i++) {
        double number = ndarray_get(array, i);
        if (!holds(&converted, limits, number))
            return fail(err, ERROR_INPUT, "%s: %s holds %.9g, but the graph takes it as %s", origin,
                        array->name, number, dtype_name(type));
        ndarray_set(&converted, i, number);
    }
    *array = converted;
    return true;
}
