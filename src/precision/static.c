/* Products with calibrated ranges, in the QDQ form. Only a product's two inputs are quantised, so
 * masks, softmax, norms and residual sums stay in float. */
#include <stdlib.h>

#include "precision/convolution.h"
#include "precision/quantizer.h"
#include "precision/ranges.h"
#include "precision/selection.h"

/* A product whose output would be further off than this computes in float instead. */
static const float tolerated_error = 0.025F;

value *static_rounded(builder *b, value *x, code_range range)
{
    value *step = build_float(b, range.step);
    value *zero = build_byte(b, DTYPE_UINT8, range.zero);
    value *codes = build_op(b, "QuantizeLinear", VALUES(x, step, zero), NO_ATTRIBUTES);
    return build_op(b, "DequantizeLinear", VALUES(codes, step, zero), NO_ATTRIBUTES);
}

value *static_weights(builder *b, value *codes, value *scales, size_t count, int axis)
{
    const void *zeros = arena_alloc(b->model->memory, count, 1);
    value *zero_points =
        build_vector(b, build_text(b, "int8_zeros_%zu", count), DTYPE_INT8, zeros, count);
    return build_op(b, "DequantizeLinear", VALUES(codes, scales, zero_points),
                    ATTRIBUTES(INT_ATTRIBUTE("axis", axis)));
}

static value *rounded_input(builder *b, quantizer *q, value *x)
{
    value *known = notes_value(b, &q->activations, x);
    if (known)
        return known;
    code_range range = range_choose(x->statistics->histogram, q->plan->ranges);
    return notes_put_value(b, &q->activations, x, static_rounded(b, x, range));
}

static value *multiply(builder *b, quantizer *q, value *x, matrix_use weights)
{
    if (!x->statistics || !x->statistics->histogram)
        return scaled_multiply(b, q, x, weights);
    stored_codes w = quantizer_codes(b, q, weights);
    if (weights.is_table)
        w.codes = op_unary(b, "Transpose", w.codes);
    size_t width = (size_t)weights.matrix->shape.dims[weights.is_table ? 0 : 1].size;
    value *floats = static_weights(b, w.codes, w.scales, width, 1);
    return op_matmul(b, rounded_input(b, q, x), floats);
}

const weight_format format_static = {"static",      "int8",          DTYPE_INT8, ROUNDING_STATIC, 8,
                                     &format_int16, scaled_quantize, multiply,   scaled_look_up};

static bool may_become_gemm(const value *product)
{
    bool fixed = true;
    for (int i = 0; i < product->shape.rank; i++)
        fixed &= product->shape.dims[i].known;
    return fixed || product->shape.rank == 2;
}

/* ONNX Runtime joins a MatMul and an Add into a Gemm where it can, and then finds no integer kernel
 * for one with a float bias. An int32 bias could overflow, and a Sum is not joined. */
static void keep_kernel(builder *b, node *n, void *state)
{
    (void)b, (void)state;
    for (size_t i = 0; node_is(n, "Add") && i < n->input_count; i++) {
        const value *v = node_input(n, i);
        if (v && node_is(v->producer, "MatMul") && may_become_gemm(v) &&
            node_is(node_input(v->producer, 1)->producer, "DequantizeLinear"))
            n->op = "Sum";
    }
}

bool precision_keep_kernels(const precision *p, model *m, error *err)
{
    static const pass sums = {.name = "keep-kernels", .rewrite = keep_kernel};
    return !precision_uses_histograms(p) || pass_run(&sums, m, err);
}

typedef struct candidate {
    const char *key;
    float error;
    size_t order;
} candidate;

static int worst_first(const void *a, const void *b)
{
    const candidate *x = a;
    const candidate *y = b;
    if (x->error != y->error)
        return x->error < y->error ? 1 : -1;
    return x->order < y->order ? -1 : 1;
}

/* Those that stay in float are planned so, unless they are not to be quantised at all. */
static bool plan_convolutions(model *m, quantize_plan *plan, error *err)
{
    for (const node *n = m->graph->first; n; n = n->next) {
        const value *weights = convolution_of(n).weights;
        bool in_integers = convolution_gains(n) && static_can_convolve(n);
        if (weights && (in_integers || !is_too_narrow(n, 1, weights)) &&
            !plan_set_format(plan, m->memory, constant_name(weights),
                             in_integers ? &format_static : &format_weights, err))
            return false;
    }
    return true;
}

bool precision_plan_static(model *m, quantize_plan *plan, error *err)
{
    ARRAY(candidate) products = {0};
    for (const node *n = m->graph->first; n; n = n->next) {
        weighted_product product = product_of(n);
        const value_statistics *known = product.matrix ? product.matrix->statistics : NULL;
        if (known && known->smoothed && plan_takes(plan, n, product) &&
            !array_push(m->memory, &products,
                        (candidate){constant_name(product.matrix),
                                    known->smoothed->errors[ROUNDING_STATIC], products.count}))
            return fail_memory(err);
    }
    if (products.count > 0)
        qsort(products.items, products.count, sizeof(candidate), worst_first);
    for (size_t i = 0; i < products.count / 3 && products.items[i].error > tolerated_error; i++) {
        if (!plan_set_format(plan, m->memory, products.items[i].key, &format_weights, err))
            return false;
    }
    return plan_convolutions(m, plan, err);
}
