/* Codes with a scale per weight column and per embedding row, and the formats that only store
 * weights so: 16 bits, which no integer kernel takes. */
#include "precision/quantizer.h"

static bool is_transposed_somewhere(const value *table)
{
    for (const use *u = table->uses; u; u = u->next) {
        if (node_is(u->node, "Transpose"))
            return true;
    }
    return false;
}

/* A table that a decoder shares is stored once, in codes that suit both. */
quantized scaled_quantize(builder *b, const quantizer *q, matrix_use weights)
{
    dtype type = q->format->codes;
    bool pair_rule =
        type == DTYPE_INT8 && (!weights.is_table || is_transposed_somewhere(weights.matrix));
    return (weights.is_table ? quantize_rows : quantize_columns)(
        b->model->memory, weights.matrix->constant, type, pair_rule, b->err);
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
static value *multiply_in_float(builder *b, quantizer *q, value *x, matrix_use weights)
{
    stored_codes stored = quantizer_codes(b, q, weights);
    value *const *known = notes_get(&q->derived, stored.codes);
    if (known)
        return op_matmul(b, x, *known);
    value *scales = weights.is_table ? op_unsqueeze(b, stored.scales, INTS(1)) : stored.scales;
    value *floats = decoded(b, stored.codes, scales);
    if (weights.is_table)
        floats = op_unary(b, "Transpose", floats);
    notes_put(b, &q->derived, stored.codes, &floats, sizeof(value *));
    return op_matmul(b, x, floats);
}

const weight_format format_int16 = {"int16",         DTYPE_INT16,       false,
                                    scaled_quantize, multiply_in_float, scaled_look_up};
const weight_format format_uint16 = {"uint16",        DTYPE_UINT16,      false,
                                     scaled_quantize, multiply_in_float, scaled_look_up};
