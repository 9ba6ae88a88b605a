/* What an ONNX file is made of. */
#pragma once

#include "ir/graph.h"

typedef struct tally {
    const char *name;
    uint64_t count;
} tally;

typedef ARRAY(tally) tally_list;

/* Subgraphs count, and functions' bodies do not. Both lists have their largest first. */
typedef struct census {
    tally_list operators; /* "MatMul", "com.microsoft.MatMulNBits" */
    tally_list bytes;     /* of constants, by element type */
} census;

bool census_take(const model *m, census *out, error *err);

/* The oldest release that takes the model's IR version and opset, from "1.16" on. NULL if it needs
 * a newer one than is known here. */
const char *onnx_oldest_runtime(const model *m);
