#include "tensor/dtype.h"

#include "base/checked.h"

typedef struct dtype_traits {
    const char *name;
    size_t bits;
} dtype_traits;

static const dtype_traits traits[] = {
    [DTYPE_UNKNOWN] = {"unknown", 0},
    [DTYPE_FLOAT32] = {"float32", 32},
    [DTYPE_UINT8] = {"uint8", 8},
    [DTYPE_INT8] = {"int8", 8},
    [DTYPE_UINT16] = {"uint16", 16},
    [DTYPE_INT16] = {"int16", 16},
    [DTYPE_INT32] = {"int32", 32},
    [DTYPE_INT64] = {"int64", 64},
    [DTYPE_STRING] = {"string", 0},
    [DTYPE_BOOL] = {"bool", 8},
    [DTYPE_FLOAT16] = {"float16", 16},
    [DTYPE_FLOAT64] = {"float64", 64},
    [DTYPE_UINT32] = {"uint32", 32},
    [DTYPE_UINT64] = {"uint64", 64},
    [DTYPE_COMPLEX64] = {"complex64", 64},
    [DTYPE_COMPLEX128] = {"complex128", 128},
    [DTYPE_BFLOAT16] = {"bfloat16", 16},
    [DTYPE_FLOAT8_E4M3FN] = {"float8_e4m3fn", 8},
    [DTYPE_FLOAT8_E4M3FNUZ] = {"float8_e4m3fnuz", 8},
    [DTYPE_FLOAT8_E5M2] = {"float8_e5m2", 8},
    [DTYPE_FLOAT8_E5M2FNUZ] = {"float8_e5m2fnuz", 8},
    [DTYPE_UINT4] = {"uint4", 4},
    [DTYPE_INT4] = {"int4", 4},
    [DTYPE_FLOAT4_E2M1] = {"float4_e2m1", 4},
    [DTYPE_FLOAT8_E8M0] = {"float8_e8m0", 8},
    [DTYPE_UINT2] = {"uint2", 2},
    [DTYPE_INT2] = {"int2", 2},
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

size_t dtype_bits(dtype type)
{
    return traits_of(type)->bits;
}

size_t dtype_size(dtype type)
{
    return dtype_bits(type) / 8;
}
