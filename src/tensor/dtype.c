#include "tensor/dtype.h"

#include "base/checked.h"

typedef struct dtype_traits {
    const char *name;
    size_t size;
} dtype_traits;

static const dtype_traits traits[] = {
    [DTYPE_UNKNOWN] = {"unknown", 0},   [DTYPE_FLOAT32] = {"float32", 4},
    [DTYPE_UINT8] = {"uint8", 1},       [DTYPE_INT8] = {"int8", 1},
    [DTYPE_UINT16] = {"uint16", 2},     [DTYPE_INT16] = {"int16", 2},
    [DTYPE_INT32] = {"int32", 4},       [DTYPE_INT64] = {"int64", 8},
    [DTYPE_STRING] = {"string", 0},     [DTYPE_BOOL] = {"bool", 1},
    [DTYPE_FLOAT16] = {"float16", 2},   [DTYPE_FLOAT64] = {"float64", 8},
    [DTYPE_UINT32] = {"uint32", 4},     [DTYPE_UINT64] = {"uint64", 8},
    [DTYPE_BFLOAT16] = {"bfloat16", 2},
};

static const dtype_traits *traits_of(dtype type)
{
    bool listed = (size_t)type < COUNT_OF(traits) && traits[type].name;
    return &traits[listed ? type : DTYPE_UNKNOWN];
}

const char *dtype_name(dtype type)
{
    return traits_of(type)->name;
}

size_t dtype_size(dtype type)
{
    return traits_of(type)->size;
}
