/* For this folder only. One pass decides what is quantised; a format says how. */
#pragma once

#include "build/ops.h"
#include "passes/pass.h"
#include "precision/filters.h"
#include "precision/noise.h"
#include "precision/precision.h"
#include "precision/ranges.h"
#include "tensor/quantize.h"

/* What one format has made in one graph. */
typedef struct quantizer {
    const struct weight_format *format;
    const quantize_plan *plan;
    value_notes by_row, by_column, flat; /* the codes of each matrix, so that it is stored once */
    value_notes decoded;                 /* likewise the floats that they stand for */
    value_notes activations, derived;    /* for a format to share what it makes from a value */
    value_notes ranges;                  /* of what is rounded around convolutions */
} quantizer;

/* A matrix as the graph uses it. A product multiplies by a table's transpose. */
typedef struct matrix_use {
    const value *matrix;
    bool is_table;
} matrix_use;

typedef struct weight_format {
    const char *name;
    const char *suffix; /* of the codes' names */
    dtype codes;
    rounding rounding;
    int bits;
    const struct weight_format *safer; /* NULL if it is as good as exact */
    quantized (*quantize)(builder *b, const quantizer *q, matrix_use weights);
    value *(*multiply)(builder *b, quantizer *q, value *x, matrix_use weights);
    value *(*look_up)(builder *b, quantizer *q, const value *table, value *ids);
    bool zero_points;
} weight_format;

bool model_quantize(model *m, const weight_format *format, const quantize_plan *plan,
                    precision_outcome *outcome, error *err);

static inline const smoothing *smoothing_of(const value *matrix)
{
    return matrix->statistics ? matrix->statistics->smoothed : NULL;
}

/* NULL unless they were recorded, for this many channels. */
static inline const plane_statistics *planes_of(const value *v, size_t channels)
{
    const plane_statistics *planes = v->statistics ? v->statistics->planes : NULL;
    return planes && planes->channels == channels ? planes : NULL;
}

typedef struct stored_codes {
    value *codes, *scales, *zero_points; /* the last may be NULL */
} stored_codes;

static inline const char *constant_name(const value *v)
{
    return v->name ? v->name : "weights";
}

/* A constant's tensor, which fails to be read if it is not finite. */
const tensor *quantizer_floats(builder *b, const quantizer *q, const value *weights);

stored_codes quantizer_codes(builder *b, quantizer *q, matrix_use weights);

extern const weight_format format_int8, format_uint8, format_int16, format_uint16, format_int4,
    format_uint4, format_static, format_weights;

/* What the formats with a scale per row or column share. */
quantized scaled_quantize(builder *b, const quantizer *q, matrix_use weights);
value *scaled_multiply(builder *b, quantizer *q, value *x, matrix_use weights);
value *scaled_look_up(builder *b, quantizer *q, const value *table, value *ids);

/* Weights of any rank, stored as codes with a scale for each of `rows` rows, and decoded to float
 * when the file loads. `reader` is the node that they are for. */
value *scaled_in_float(builder *b, quantizer *q, const node *reader, const value *weights,
                       int64_t rows);

/* The same codes, and scales that broadcast to them. */
stored_codes scaled_store(builder *b, const quantizer *q, const value *weights, int64_t rows,
                          dtype type);

/* The weights of a node that convolution_of() knows, with what is known of its input. */
filter_bank scaled_filters(builder *b, const quantizer *q, const node *conv);

/* A Conv node as an integer one, with a scale per sample. */
value *int8_convolve(builder *b, quantizer *q, const node *conv);

/* A QuantizeLinear and its DequantizeLinear, side by side. */
value *static_rounded(builder *b, value *x, code_range range);

/* A DequantizeLinear of int8 weights, with `count` scales along `axis`. */
value *static_weights(builder *b, value *codes, value *scales, size_t count, int axis);

/* A Conv node in the QDQ form, which needs a kernel and recorded ranges. */
bool static_can_convolve(const node *n);
value *static_convolve(builder *b, quantizer *q, const node *n);

/* Afterwards, keeps what lies between those in codes. */
bool static_join_convolutions(model *m, quantizer *q, error *err);

/* Evens out the channels between convolutions. The model computes what it did. */
bool equalize_convolutions(model *m, const quantize_plan *plan, error *err);
