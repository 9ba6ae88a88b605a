/* Four-bit weights in blocks. Products are ONNX Runtime's MatMulNBits, written directly because the
 * standard form fuses to it only for some shapes. Lookups use standard operators. */
#include "precision/quantizer.h"
#include "tensor/recipes.h"

enum { INT8_ARITHMETIC = 4 }; /* MatMulNBits' accuracy_level; any other computes in float32 */

static quantized quantize(builder *b, const quantizer *q, matrix_use weights)
{
    arena *memory = b->model->memory;
    const tensor *rows = quantizer_floats(b, q, weights.matrix);
    if (!weights.is_table)
        rows = tensor_transpose(memory, rows, b->err);
    const smoothing *smoothed = smoothing_of(weights.matrix);
    return quantize_blocks(memory, rows, (size_t)q->plan->block_size, q->format->zero_points,
                           smoothed && !weights.is_table ? smoothed->hints : NULL, b->err);
}

static value *multiply(builder *b, quantizer *q, value *x, matrix_use weights)
{
    stored_codes w = quantizer_codes(b, q, weights);
    const dim *dims = weights.matrix->shape.dims;
    dim width = dims[weights.is_table ? 0 : 1];
    value *const inputs[] = {x, w.codes, w.scales, w.zero_points};
    attribute_list attributes = ATTRIBUTES(INT_ATTRIBUTE("K", dims[weights.is_table ? 1 : 0].size),
                                           INT_ATTRIBUTE("N", width.size), INT_ATTRIBUTE("bits", 4),
                                           INT_ATTRIBUTE("block_size", q->plan->block_size),
                                           INT_ATTRIBUTE("accuracy_level", INT8_ARITHMETIC));
    shape result = x->shape;
    if (result.rank > 0)
        result.dims[result.rank - 1] = width;
    return build_contrib_op(b, "MatMulNBits", (value_list){inputs, w.zero_points ? 4 : 3},
                            attributes, DTYPE_FLOAT32, result);
}

/* Keeps the first `kept` axes, and makes one of the rest, cut to `wanted` of its `size` elements.
 */
static value *flatten_rest(builder *b, value *x, int kept, int64_t size, int64_t wanted)
{
    int64_t dims[MAX_RANK + 1] = {0};
    kept = kept < 0 ? 0 : kept; /* only after an error */
    dims[kept] = size;
    x = op_reshape(b, x, (int_list){dims, (size_t)kept + 1});
    return wanted < size ? op_slice(b, x, -1, 0, wanted) : x;
}

/* Bytes to their two halves as floats, along a new last axis. */
static value *unpacked(builder *b, value *bytes)
{
    value *both = op_cast(b, op_unsqueeze(b, bytes, INTS(-1)), DTYPE_FLOAT32);
    value *high = op_unary(b, "Floor", op_with_float(b, "Mul", both, 1.0F / 16));
    value *low = op_sub(b, both, op_with_float(b, "Mul", high, 16));
    return op_concat(b, VALUES(low, high), -1);
}

/* Picks rows while they are still packed. Unpacking first would expand the table on every call. */
static value *look_up(builder *b, quantizer *q, const value *table, value *ids)
{
    stored_codes stored = quantizer_codes(b, q, (matrix_use){table, .is_table = true});
    int64_t blocks = stored.scales->shape.dims[1].size;
    value *codes = unpacked(b, op_gather(b, stored.codes, ids, 0));
    value *zeros = build_float(b, 8);
    if (stored.zero_points) {
        zeros = unpacked(b, op_gather(b, stored.zero_points, ids, 0));
        zeros = flatten_rest(b, zeros, ids->shape.rank, blocks + blocks % 2, blocks);
        zeros = op_unsqueeze(b, zeros, INTS(-2, -1));
    }
    value *scales = op_unsqueeze(b, op_gather(b, stored.scales, ids, 0), INTS(-2, -1));
    value *rows = op_mul(b, op_sub(b, codes, zeros), scales);
    return flatten_rest(b, rows, ids->shape.rank, blocks * q->plan->block_size,
                        table->shape.dims[1].size);
}

const weight_format format_int4 = {"int4",       "int4",   DTYPE_UINT8, ROUNDING_BLOCKS, 4,
                                   &format_int8, quantize, multiply,    look_up};
const weight_format format_uint4 = {
    "uint4",      "uint4",  DTYPE_UINT8, ROUNDING_BLOCKS, 4,
    &format_int8, quantize, multiply,    look_up,         .zero_points = true};
