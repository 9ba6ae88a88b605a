/* Convolutions with calibrated ranges, in the QDQ form. The integer kernel also gives codes, so
 * each has its input and its output rounded. A second pass then joins them up: what lies between
 * two of them stays in codes, and so in the kernel's own layout. */
#include <math.h>

#include "base/text.h"
#include "precision/convolution.h"
#include "precision/quantizer.h"
#include "precision/ranges.h"
#include "tensor/folds.h"

/* With the products' own sum, which is below this too, it fits in 32 bits. */
static const double largest_bias = 0x1p30;

static const histogram *histogram_of(const value *v)
{
    return v && v->statistics ? v->statistics->histogram : NULL;
}

/* Of a value that rounded() made, or of its codes. */
static const code_range *range_of(const quantizer *q, const value *v)
{
    return v ? notes_get(&q->ranges, v) : NULL;
}

static value *rounded(builder *b, quantizer *q, value *x, code_range range)
{
    value *floats = static_rounded(b, x, range);
    if (!failed(b->err)) {
        notes_put(b, &q->ranges, floats, &range, sizeof range);
        notes_put(b, &q->ranges, node_input(floats->producer, 0), &range, sizeof range);
    }
    return floats;
}

/* ONNX Runtime moves QuantizeLinear and DequantizeLinear across these. */
static bool only_moves(const node *n)
{
    return n && n->domain[0] == '\0' && node_input(n, 0) &&
           text_in(n->op, TEXTS("MaxPool", "Reshape", "Transpose", "Squeeze", "Unsqueeze", "Slice",
                                "Identity", "Dropout"));
}

static bool changes_nothing(const quantizer *q, const node *n)
{
    float top = 0;
    const code_range *range = is_rectifier(n, &top) ? range_of(q, node_input(n, 0)) : NULL;
    return range && range->zero == 0 && range->step <= top / UINT8_MAX;
}

/* The range that `v` has been rounded to already, if any. */
static const code_range *inherited_range(const quantizer *q, const value *v)
{
    while (only_moves(v->producer) || changes_nothing(q, v->producer))
        v = node_input(v->producer, 0);
    return range_of(q, v);
}

/* `v` has a histogram. */
static code_range own_range(const quantizer *q, const value *v, float floor)
{
    code_range range = range_choose_above(histogram_of(v), q->plan->ranges, floor);
    float top = 0;
    if (is_rectifier(v->producer, &top))
        range.step = fminf(range.step, top / UINT8_MAX);
    return range;
}

/* In ReLU(v + other), all that is below minus the other's highest gives the same. */
static float needed_floor(const value *v)
{
    const node *sum = value_only_reader(v);
    if (!node_is(sum, "Add") || !sum->outputs[0] || rectified(sum->outputs[0]) == sum->outputs[0])
        return -INFINITY;
    const histogram *other = histogram_of(node_input(sum, node_input(sum, 0) == v));
    return other ? -other->highest : -INFINITY;
}

static value *rounded_input(builder *b, quantizer *q, value *x)
{
    value *known = notes_value(b, &q->derived, x);
    if (known)
        return known;
    const code_range *inherited = inherited_range(q, x);
    value *floats = rounded(b, q, x, inherited ? *inherited : own_range(q, x, -INFINITY));
    return notes_put_value(b, &q->derived, x, floats);
}

/* The kernel takes a bias in steps of the input's times the filter's. Where that would not fit, as
 * for a filter that training has all but switched off, the filter's step grows. */
static value *bias_in_steps(builder *b, const value *bias, const char *name, float input_step,
                            float *scales)
{
    arena *memory = b->model->memory;
    size_t count = tensor_count(bias->constant);
    const float *given = tensor_load(memory, bias->constant, b->err);
    int32_t *codes = arena_new(memory, int32_t, count);
    float *steps = arena_new(memory, float, count);
    if (!given || !codes || !steps) {
        no_memory(b->err);
        return &b->poison;
    }
    for (size_t i = 0; i < count; i++) {
        double finest = fmax(fabs((double)given[i]) / largest_bias, 1e-30);
        scales[i] = (float)fmin(fmax(scales[i], finest / input_step), 1e30);
        steps[i] = input_step * scales[i];
        codes[i] =
            (int32_t)rint(fmax(fmin((double)given[i] / steps[i], largest_bias), -largest_bias));
    }
    value *stored = build_vector(b, build_text(b, "%s.bias", name), DTYPE_INT32, codes, count);
    value *step =
        build_vector(b, build_text(b, "%s.bias_scale", name), DTYPE_FLOAT32, steps, count);
    return build_op(b, "DequantizeLinear", VALUES(stored, step),
                    ATTRIBUTES(INT_ATTRIBUTE("axis", 0)));
}

static value *weights_in_steps(builder *b, const value *weights, const filter_bank *bank,
                               const float *scales)
{
    arena *memory = b->model->memory;
    const char *name = constant_name(weights);
    size_t count = bank->matrix->rows;
    const tensor *steps =
        tensor_from_bytes(memory, DTYPE_FLOAT32, EXTENT((int64_t)count), scales, b->err);
    const tensor *codes = filter_codes(memory, bank, steps, DTYPE_INT8, b->err);
    if (codes)
        codes = tensor_reshape(memory, codes, weights->constant->size, b->err);
    value *stored = build_constant(b, build_text(b, "%s.int8", name), codes);
    value *step = build_constant(b, build_text(b, "%s.scale", name), steps);
    return static_weights(b, stored, step, count, 0);
}

bool static_can_convolve(const node *n)
{
    return convolution_has_kernel(n) && histogram_of(node_input(n, 0)) &&
           histogram_of(rectified(n->outputs[0]));
}

value *static_convolve(builder *b, quantizer *q, const node *n)
{
    convolution c = convolution_of(n);
    const value *result = rectified(n->outputs[0]);
    code_range range = own_range(q, result, needed_floor(result));
    filter_bank bank = scaled_filters(b, q, n);
    bank.pair_rule = !is_depthwise(c); /* whose kernel widens each product */
    float *scales = filter_scales(b->model->memory, &bank, b->err);
    value *inputs[] = {rounded_input(b, q, node_input(n, 0)), NULL, node_input(n, 2)};
    if (failed(b->err))
        return &b->poison;
    if (inputs[2])
        inputs[2] = bias_in_steps(b, inputs[2], constant_name(c.weights),
                                  range_of(q, inputs[0])->step, scales);
    inputs[1] = weights_in_steps(b, c.weights, &bank, scales);
    value *y = build_op(b, "Conv", (value_list){inputs, inputs[2] ? 3 : 2},
                        (attribute_list){n->attributes, n->attribute_count});
    return rounded(b, q, y, range);
}

/* `v` if it is rounded; else what a convolution at or before the cursor reads in its place. */
static value *in_codes(const quantizer *q, value *v, const node *cursor)
{
    if (!v || range_of(q, v))
        return v;
    for (const use *u = v->uses; u; u = u->next) {
        if (!node_is(u->node, "QuantizeLinear") || !range_of(q, u->node->outputs[0]))
            continue;
        const node *decoder = u->node->next;
        for (const node *n = cursor; n; n = n->previous) {
            if (n == decoder)
                return decoder->outputs[0];
        }
    }
    return NULL;
}

static const code_range *range_wanted_of(const quantizer *q, const value *v)
{
    for (const use *u = v->uses; u; u = u->next) {
        if (node_is(u->node, "QuantizeLinear") && range_of(q, u->node->outputs[0]))
            return range_of(q, u->node->outputs[0]);
    }
    return NULL;
}

/* Only a sum of codes that a convolution reads next, which no transformer has. */
static void join_sum(builder *b, quantizer *q, node *n)
{
    value *left = in_codes(q, node_input(n, 0), n);
    value *right = in_codes(q, node_input(n, 1), n);
    value *result = rectified(n->outputs[0]);
    const code_range *range = left && right ? range_wanted_of(q, result) : NULL;
    if (range && !value_is_output(result))
        pass_replace(b, n->outputs[0], rounded(b, q, op_add(b, left, right), *range));
}

static bool is_rounded_already(const quantizer *q, const node *n)
{
    const code_range *before = range_of(q, node_input(n, 0));
    const code_range *after = range_of(q, n->outputs[0]);
    return before && after && before->step == after->step && before->zero == after->zero;
}

/* Between a DequantizeLinear and a QuantizeLinear, ONNX Runtime would round float weights itself,
 * with one scale and no pair rule. A Sum of one input parts them. */
static void keep_float(builder *b, const quantizer *q, node *n)
{
    const value *weights = node_input(n, 1);
    if (!weights || node_is(weights->producer, "DequantizeLinear") ||
        !inherited_range(q, node_input(n, 0)))
        return;
    value *parted = op_unary(b, "Sum", node_input(n, 0));
    if (!failed(b->err))
        node_set_input(n, 0, parted);
}

static void join(builder *b, node *n, void *state)
{
    quantizer *q = state;
    value *x = node_input(n, 0);
    if (!x || n->output_count == 0 || !n->outputs[0])
        return;
    if (changes_nothing(q, n))
        pass_replace(b, n->outputs[0], x);
    else if (node_is(n, "QuantizeLinear") && is_rounded_already(q, n))
        pass_replace(b, n->outputs[0], node_input(x->producer, 0));
    else if (node_is(n, "Add"))
        join_sum(b, q, n);
    else if (node_is(n, "Conv") || node_is(n, "ConvTranspose") || node_is(n, "Gemm"))
        keep_float(b, q, n);
}

bool static_join_convolutions(model *m, quantizer *q, error *err)
{
    static const pass joining = {.name = "join-convolutions", .rewrite = join};
    return q->ranges.capacity == 0 || pass_run_with(&joining, m, q, err);
}
