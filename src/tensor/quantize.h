/* A float32 matrix as int8 codes times float32 scales. */
#pragma once

#include "tensor/tensor.h"

/* Both are NULL on failure. */
typedef struct quantized {
    const tensor *codes;  /* the matrix's shape */
    const tensor *scales; /* a vector */
} quantized;

/* For a table of embeddings: a scale per row. */
quantized quantize_table(arena *memory, const tensor *table, error *err);

/* For the right side of a product: a scale per column, and codes that obey the pair rule.
 *
 * Without VNNI, x86 adds the products of rows 2j and 2j + 1 in 16 bits, saturating. With unsigned
 * activations that cannot overflow while |code[2j] + code[2j + 1]| <= 128. Scaling those sums to
 * 127 leaves room for rounding, and costs far less accuracy than seven-bit weights would. */
quantized quantize_weights(arena *memory, const tensor *weights, error *err);

/* For a table whose transpose is also the right side of a product: its rows obey the pair rule. */
quantized quantize_tied_table(arena *memory, const tensor *table, error *err);
