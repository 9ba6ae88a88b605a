/* What the protobuf reader and writer share. */
#pragma once

#include <stddef.h>

typedef enum wire_type {
    WIRE_VARINT = 0,
    WIRE_FIXED64 = 1,
    WIRE_BYTES = 2,
    WIRE_FIXED32 = 5,
} wire_type;

enum { LONGEST_VARINT = 10 };
