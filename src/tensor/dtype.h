/* Element types. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Numbered as in ONNX's TensorProto.DataType, which ONNX Runtime shares. A file may hold others. */
typedef enum dtype {
    DTYPE_UNKNOWN = 0,
    DTYPE_FLOAT32 = 1,
    DTYPE_UINT8 = 2,
    DTYPE_INT8 = 3,
    DTYPE_UINT16 = 4,
    DTYPE_INT16 = 5,
    DTYPE_INT32 = 6,
    DTYPE_INT64 = 7,
    DTYPE_STRING = 8,
    DTYPE_BOOL = 9,
    DTYPE_FLOAT16 = 10,
    DTYPE_FLOAT64 = 11,
    DTYPE_UINT32 = 12,
    DTYPE_UINT64 = 13,
    DTYPE_COMPLEX64 = 14,
    DTYPE_COMPLEX128 = 15,
    DTYPE_BFLOAT16 = 16,
    DTYPE_FLOAT8_E4M3FN = 17,
    DTYPE_FLOAT8_E4M3FNUZ = 18,
    DTYPE_FLOAT8_E5M2 = 19,
    DTYPE_FLOAT8_E5M2FNUZ = 20,
    DTYPE_UINT4 = 21,
    DTYPE_INT4 = 22,
    DTYPE_FLOAT4_E2M1 = 23,
    DTYPE_FLOAT8_E8M0 = 24,
    DTYPE_UINT2 = 25,
    DTYPE_INT2 = 26,
} dtype;

enum { MAX_RANK = 8 };

/* As NumPy spells it. */
const char *dtype_name(dtype type);

/* 0 for strings and for types not listed here. */
size_t dtype_bits(dtype type);

/* Bytes per element; 0 for those, and for types of less than a byte. */
size_t dtype_size(dtype type);
