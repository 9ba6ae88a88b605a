/* Integer products with standard operators only. Inputs have a scale per token, or a fixed one
 * where calibration has found it good enough. No token's result depends on another's range, so a
 * text gives the same answer in any batch. */
#include "nn/activation.h"
#include "ops/floor.h"
#include "precision/quantizer.h"

/* The codes kept for a GELU's small dip below zero. Fewer would coarsen tokens with a low peak. */
enum { CODES_BELOW_GELU = 24 };

/* An activation is about (code - zero point) * peak * step. */
typedef struct token_codes {
    value *codes, *zero_point;
    value *peaks; /* one for each token; NULL stands for 1 */
    float step;
} token_codes;

/* The number 1, in a form that cannot be folded while an axis is free.
 *
 * ONNX Runtime applies the column scales inside its integer kernel only if they are multiplied by
 * a scalar at run time. Giving it the tokens' scales there instead would be silently wrong: it
 * then takes in the bias too, and adds that before it scales. */
static value *unfoldable_one(builder *b, quantizer *q, value *x)
{
    value *one = build_float(b, 1);
    value *known = notes_value(b, &q->derived, one);
    if (known)
        return known;
    value *size = op_cast(b, op_unary(b, "Size", x), DTYPE_FLOAT32);
    return notes_put_value(b, &q->derived, one, op_binary(b, "Min", size, one));
}

/* The GELU with tanh is a third faster. It is off by at most 0.0005, and a code's step is above
 * 0.007. `x` may have been smoothed by a Mul. */
static value *with_cheaper_gelu(builder *b, value *x)
{
    if (!value_only_reader(x))
        return x;
    value *input = exact_gelu_input(x);
    if (input)
        return nn_gelu_tanh(b, input);
    const value *unsmoothed = node_is(x->producer, "Mul") ? node_input(x->producer, 0) : NULL;
    input = unsmoothed && value_only_reader(unsmoothed) ? exact_gelu_input(unsmoothed) : NULL;
    return input ? op_mul(b, nn_gelu_tanh(b, input), node_input(x->producer, 1)) : x;
}

static token_codes codes_in(builder *b, value *x, code_range range)
{
    value *step = build_float(b, range.step);
    token_codes made = {.zero_point = build_byte(b, DTYPE_UINT8, range.zero), .step = range.step};
    made.codes = build_op(b, "QuantizeLinear", VALUES(x, step, made.zero_point), NO_ATTRIBUTES);
    return made;
}

static token_codes codes_by_token(builder *b, quantizer *q, value *input)
{
    const token_codes *known = notes_get(&q->activations, input);
    if (known && graph_sees(b->graph, known->codes))
        return *known;
    /* After a GELU or ReLU nearly all codes can go to positive numbers, which halves the step. */
    float lowest = 0;
    bool lopsided = value_floor(input, &lowest);
    int codes_below = lowest < 0 ? CODES_BELOW_GELU : 0;
    int zero = lopsided ? codes_below : 128;
    float step = 1 / (float)(255 - zero);
    float smallest_peak = lowest < 0 ? -lowest / ((float)codes_below * step) : 1e-12F;

    value *x = lowest < 0 ? with_cheaper_gelu(b, input) : input;
    value *peaks = op_reduce(b, "ReduceMax", lopsided ? x : op_unary(b, "Abs", x), -1);
    peaks = op_with_float(b, "Max", peaks, smallest_peak);
    token_codes made = codes_in(b, op_div(b, x, peaks), (code_range){step, zero});
    made.peaks = peaks;
    notes_put(b, &q->activations, input, &made, sizeof made);
    return made;
}

static value *multiply(builder *b, quantizer *q, value *input, matrix_use weights)
{
    stored_codes w = quantizer_codes(b, q, weights);
    if (weights.is_table)
        w.codes = op_unary(b, "Transpose", w.codes);
    const smoothing *smoothed = smoothing_of(weights.matrix);
    token_codes x = smoothed && smoothed->fixed.step > 0 ? codes_in(b, input, smoothed->fixed)
                                                         : codes_by_token(b, q, input);
    /* Leaving out the weights' zero point corrupts ONNX Runtime's heap under one session option. */
    value *zero = build_byte(b, q->format->codes, quantize_zero_point(q->format->codes));
    value *sums =
        build_op(b, "MatMulInteger", VALUES(x.codes, w.codes, x.zero_point, zero), NO_ATTRIBUTES);
    value *floats = op_cast(b, sums, DTYPE_FLOAT32);
    value *steps = op_with_float(b, "Mul", w.scales, x.step);
    value *scaled = op_mul(b, floats, op_mul(b, unfoldable_one(b, q, x.codes), steps));
    return x.peaks ? op_mul(b, scaled, x.peaks) : scaled;
}

/* Unsigned weights, since ONNX Runtime before 1.24 has no kernel for signed ones. */
value *int8_convolve(builder *b, quantizer *q, const node *conv)
{
    value *x = node_input(conv, 0);
    const value *weights = node_input(conv, 1);
    int64_t per_filter[MAX_RANK] = {weights->shape.dims[0].size};
    value *peaks = op_unary(b, "Abs", x);
    for (int axis = 1; axis < weights->shape.rank; axis++) {
        peaks = op_reduce(b, "ReduceMax", peaks, axis);
        per_filter[axis] = 1;
    }
    int_list filter_shape = {per_filter, (size_t)weights->shape.rank - 1};
    value *steps = op_with_float(b, "Mul", op_with_float(b, "Max", peaks, 1e-12F), 1.0F / 127);
    value *in_steps = op_div(b, x, steps);
    value *one = build_float(b, 1);
    value *zero = build_byte(b, DTYPE_UINT8, quantize_zero_point(DTYPE_UINT8));
    value *codes = build_op(b, "QuantizeLinear", VALUES(in_steps, one, zero), NO_ATTRIBUTES);

    stored_codes w = scaled_store(b, q, weights, per_filter[0], DTYPE_UINT8);
    value *sums = build_op(b, "ConvInteger", VALUES(codes, w.codes, zero, zero),
                           (attribute_list){conv->attributes, conv->attribute_count});
    value *floats = op_cast(b, sums, DTYPE_FLOAT32);
    value *y = op_mul(b, op_mul(b, floats, op_reshape(b, w.scales, filter_shape)), steps);
    value *bias = node_input(conv, 2);
    return bias ? op_add(b, y, op_reshape(b, bias, filter_shape)) : y;
}

const weight_format format_int8 = {
    "int8",        "int8",          DTYPE_INT8, ROUNDING_PER_TOKEN, 8,
    &format_int16, scaled_quantize, multiply,   scaled_look_up};
const weight_format format_uint8 = {
    "uint8",       "uint8",         DTYPE_UINT8, ROUNDING_PER_TOKEN, 8,
    &format_int16, scaled_quantize, multiply,    scaled_look_up};
