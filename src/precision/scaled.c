/* Codes with a scale per weight column and per embedding row, and the formats that only store
 * weights so and compute in float. */
#include "ops/floor.h"
#include "precision/convolution.h"
#include "precision/quantizer.h"
#include "tensor/folds.h"

static bool is_multiplied_somewhere(const value *table)
{
    for (const use *u = table->uses; u; u = u->next) {
        if (node_is(u->node, "Transpose") || node_is(u->node, "Gemm"))
            return true;
    }
    return false;
}

/* A table that a decoder shares is stored once, in codes that suit both. */
quantized scaled_quantize(builder *b, const quantizer *q, matrix_use weights)
{
    dtype type = q->format->codes;
    bool pair_rule = type == DTYPE_INT8 && q->format != &format_weights &&
                     (!weights.is_table || is_multiplied_somewhere(weights.matrix));
    const tensor *floats = quantizer_floats(b, q, weights.matrix);
    return (weights.is_table ? quantize_rows : quantize_columns)(b->model->memory, floats, type,
                                                                 pair_rule, b->err);
}

static value *decoded(builder *b, value *codes, value *scales)
{
    int zero = quantize_zero_point(codes->type);
    value *steps = op_cast(b, codes, DTYPE_FLOAT32);
    return op_mul(b, zero == 0 ? steps : op_with_float(b, "Sub", steps, (float)zero), scales);
}

value *scaled_look_up(builder *b, quantizer *q, const value *table, value *ids)
{
    stored_codes stored = quantizer_codes(b, q, (matrix_use){table, .is_table = true});
    value *rows = op_gather(b, stored.codes, ids, 0);
    return decoded(b, rows, op_unsqueeze(b, op_gather(b, stored.scales, ids, 0), INTS(-1)));
}

/* ONNX Runtime folds a Cast and a Mul when it loads the file. DequantizeLinear would run on every
 * call, and takes 16 bits only from opset 21. Layers that share weights share the folded ones. */
value *scaled_multiply(builder *b, quantizer *q, value *x, matrix_use weights)
{
    stored_codes stored = quantizer_codes(b, q, weights);
    value *known = notes_value(b, &q->decoded, stored.codes);
    if (known)
        return op_matmul(b, x, known);
    value *scales = weights.is_table ? op_unsqueeze(b, stored.scales, INTS(1)) : stored.scales;
    value *floats = decoded(b, stored.codes, scales);
    if (weights.is_table)
        floats = op_unary(b, "Transpose", floats);
    return op_matmul(b, x, notes_put_value(b, &q->decoded, stored.codes, floats));
}

static const tensor *reshaped(builder *b, const tensor *t, extent size)
{
    return t ? tensor_reshape(b->model->memory, t, size, b->err) : NULL;
}

static bool has_floor(const value *v)
{
    float number = 0;
    while (node_is(v->producer, "MaxPool") && node_input(v->producer, 0))
        v = node_input(v->producer, 0);
    return value_floor(v, &number) || is_rectifier(v->producer, &number);
}

/* Without samples, the channels after an activation are taken to have the same mean. */
static const float *channel_means(builder *b, const value *x, size_t count)
{
    const plane_statistics *planes = planes_of(x, count);
    if (!planes && !has_floor(x))
        return NULL;
    float *means = arena_new(b->model->memory, float, count);
    for (size_t c = 0; means && c < count; c++)
        means[c] = planes ? (float)(planes->items[c].means / (double)planes->samples) : 1;
    return means ? means : no_memory(b->err);
}

filter_bank scaled_filters(builder *b, const quantizer *q, const node *conv)
{
    convolution c = convolution_of(conv);
    extent flat = EXTENT((int64_t)c.filters, (int64_t)(c.channels * c.taps));
    return (filter_bank){reshaped(b, quantizer_floats(b, q, c.weights), flat), c.channels, c.taps,
                         c.filters / c.groups,
                         channel_means(b, node_input(conv, 0), c.channels * c.groups)};
}

/* With `bank`, they are rounded as filters. */
static stored_codes store(builder *b, const quantizer *q, const value *weights, int64_t rows,
                          dtype type, const filter_bank *bank)
{
    arena *memory = b->model->memory;
    extent size = weights->constant->size;
    extent flat = EXTENT(rows, (int64_t)tensor_count(weights->constant) / rows);
    const tensor *matrix = reshaped(b, quantizer_floats(b, q, weights), flat);
    quantized made = quantize_rows(memory, matrix, type, false, b->err);
    if (bank)
        made.codes = filter_codes(memory, bank, made.scales, type, b->err);
    extent per_row = size;
    for (int64_t i = 0, covered = 1; i < size.rank; covered *= size.dims[i++])
        per_row.dims[i] = covered < rows ? size.dims[i] : 1;

    const char *name = constant_name(weights);
    const tensor *codes = reshaped(b, made.codes, size);
    const tensor *scales = reshaped(b, made.scales, per_row);
    stored_codes stored = {
        build_constant(b, build_text(b, "%s.%s", name, dtype_name(type)), codes)};
    stored.scales = build_constant(b, build_text(b, "%s.scale", name), scales);
    return stored;
}

stored_codes scaled_store(builder *b, const quantizer *q, const value *weights, int64_t rows,
                          dtype type)
{
    return store(b, q, weights, rows, type, NULL);
}

static stored_codes store_for(builder *b, const quantizer *q, const node *reader,
                              const value *weights, int64_t rows)
{
    dtype type = q->format->codes;
    if (!convolution_of(reader).is_spatial || dtype_size(type) != 1)
        return store(b, q, weights, rows, type, NULL);
    filter_bank bank = scaled_filters(b, q, reader);
    return store(b, q, weights, rows, type, &bank);
}

/* Four-bit formats use bytes here, since unpacking nibbles would not be folded everywhere. */
value *scaled_in_float(builder *b, quantizer *q, const node *reader, const value *weights,
                       int64_t rows)
{
    const stored_codes *known = notes_get(&q->flat, weights);
    stored_codes stored = known ? *known : store_for(b, q, reader, weights, rows);
    notes_put(b, &q->flat, weights, &stored, sizeof stored);
    value *floats = notes_value(b, &q->decoded, stored.codes);
    return floats ? floats
                  : notes_put_value(b, &q->decoded, stored.codes,
                                    decoded(b, stored.codes, stored.scales));
}

const weight_format format_weights = {
    "int8 weights", "int8",          DTYPE_INT8,      ROUNDING_WEIGHTS, 8,
    &format_int16,  scaled_quantize, scaled_multiply, scaled_look_up};
const weight_format format_int16 = {"int16", "int16",         DTYPE_INT16,     ROUNDING_NONE, 16,
                                    NULL,    scaled_quantize, scaled_multiply, scaled_look_up};
const weight_format format_uint16 = {"uint16", "uint16",        DTYPE_UINT16,    ROUNDING_NONE, 16,
                                     NULL,     scaled_quantize, scaled_multiply, scaled_look_up};
