/* For this folder only. One pass decides what is quantised; a format says how. */
#pragma once

#include "build/ops.h"
#include "passes/pass.h"
#include "precision/precision.h"
#include "tensor/quantize.h"

typedef struct quantizer {
    const struct weight_format *format;
    const quantize_plan *plan;
    kept_list *kept;
    value_notes by_row, by_column;    /* the codes of each matrix, so that it is stored once */
    value_notes activations, derived; /* for a format to share what it makes from a value */
} quantizer;

/* A matrix as the graph uses it. A product multiplies by a table's transpose. */
typedef struct matrix_use {
    const value *matrix;
    bool is_table;
} matrix_use;

typedef struct weight_format {
    const char *suffix; /* of the codes' names */
    dtype codes;
    bool zero_points;
    quantized (*quantize)(builder *b, const quantizer *q, matrix_use weights);
    value *(*multiply)(builder *b, quantizer *q, value *x, matrix_use weights);
    value *(*look_up)(builder *b, quantizer *q, const value *table, value *ids);
} weight_format;

typedef struct stored_codes {
    value *codes, *scales, *zero_points; /* the last may be NULL */
} stored_codes;

stored_codes quantizer_codes(builder *b, quantizer *q, matrix_use weights);

extern const weight_format format_int8, format_uint8, format_int16, format_uint16, format_int4,
    format_uint4;

/* What the formats with a scale per row or column share. */
quantized scaled_quantize(builder *b, const quantizer *q, matrix_use weights);
value *scaled_look_up(builder *b, quantizer *q, const value *table, value *ids);
