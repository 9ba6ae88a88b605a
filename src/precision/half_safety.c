/* What float16 cannot hold. ONNX Runtime's CPU kernels compute in float32 and so hide overflow; it
 * has to be foreseen from the graph and from recorded ranges. */
#include <math.h>

#include "base/text.h"
#include "ir/statistics.h"
#include "precision/half.h"
#include "tensor/half.h"

/* Two masks can be added to a score without overflow, and it is still far below any real score. */
static const float mask_fill = 30000;

/* Samples do not show the largest value there can be. */
static const float largest_recorded = HALF_LARGEST / 4;

/* Below this, a good part of a tensor would be subnormal. */
static const float smallest_peak = 4 * HALF_SMALLEST_NORMAL;

/* Some backends square a norm's input in float16. */
static const float largest_squared = 255;

#define MOVING_OPERATORS                                                                         \
    "Concat", "Expand", "Flatten", "Gather", "Identity", "Reshape", "Slice", "Split", "Squeeze", \
        "Tile", "Transpose", "Trilu", "Unsqueeze", "Where"
#define NORMS \
    "GroupNormalization", "InstanceNormalization", "LayerNormalization", "RMSNormalization"
#define PRODUCTS "Conv", "ConvTranspose", "Einsum", "Gemm", "MatMul"

static bool is_one_of(const node *n, const char *const *operators)
{
    return n && n->domain[0] == '\0' && text_in(n->op, operators);
}

static bool is_float(const value *v)
{
    return v && v->type == DTYPE_FLOAT32;
}

half_note *half_note_of(builder *b, halving *h, const value *v)
{
    half_note *note = notes_get(&h->notes, v);
    h->spare = (half_note){0};
    return note ? note : notes_put(b, &h->notes, v, &h->spare, sizeof h->spare);
}

bool is_weight_matrix(const value *v)
{
    int long_axes = 0;
    for (int i = 0; is_float(v) && v->constant && i < v->shape.rank; i++)
        long_axes += v->shape.dims[i].size > 1;
    return long_axes >= 2;
}

static bool is_data(builder *b, halving *h, const value *v)
{
    if (!v || v->constant)
        return is_weight_matrix(v);
    if (!v->producer)
        return v->type == DTYPE_FLOAT32 || v->type == DTYPE_FLOAT16 || v->type == DTYPE_FLOAT64;
    return half_note_of(b, h, v)->is_data;
}

static bool reads_data(builder *b, halving *h, const node *n)
{
    /* These can bring in weights or data that their inputs do not show. */
    bool found = n->domain[0] || is_one_of(n, TEXTS("If", "Loop", "Scan", "DequantizeLinear"));
    for (size_t i = 0; !found && i < n->input_count; i++)
        found = is_data(b, h, node_input(n, i));
    return found;
}

static void mark_data(builder *b, node *n, void *state)
{
    bool found = reads_data(b, state, n) && !is_one_of(n, TEXTS("Shape", "Size"));
    for (size_t i = 0; found && i < n->output_count; i++) {
        if (n->outputs[i])
            half_note_of(b, state, n->outputs[i])->is_data = true;
    }
}

static float constant_peak(builder *b, halving *h, const value *v)
{
    half_note *note = half_note_of(b, h, v);
    if (!note->has_peak)
        note->has_peak = tensor_finite_peak(v->constant, &note->peak, b->err);
    return note->peak;
}

static const tensor *constant_fill(const node *n)
{
    const attribute *fill =
        node_is(n, "ConstantOfShape") ? node_attribute(n, "value", ATTRIBUTE_TENSOR) : NULL;
    return fill && fill->tensor->type == DTYPE_FLOAT32 ? fill->tensor : NULL;
}

static bool fills_beyond_half(builder *b, const node *n)
{
    float peak = 0;
    return constant_fill(n) && tensor_finite_peak(constant_fill(n), &peak, b->err) &&
           peak > HALF_LARGEST;
}

/* Whether a huge element of `v` stays as huge, or is dropped, in what `n` makes of it. */
static bool passes_fill(builder *b, halving *h, const node *n, const value *v)
{
    if (node_is(n, "Mul")) {
        const value *other = node_input(n, node_input(n, 0) == v);
        return other && !other->constant && !is_data(b, h, other);
    }
    return is_one_of(n, TEXTS(MOVING_OPERATORS, "Add", "Sub", "Neg", "Max", "Min")) ||
           (node_is(n, "Cast") && is_float(n->outputs[0]));
}

static bool outputs_end_in_softmax(builder *b, halving *h, const node *n)
{
    bool all = true;
    for (size_t i = 0; all && i < n->output_count; i++)
        all = !n->outputs[i] || half_note_of(b, h, n->outputs[i])->ends_in_softmax;
    return all;
}

static bool ends_in_softmax(builder *b, halving *h, const value *v)
{
    for (const use *u = v->uses; u; u = u->next) {
        if (!is_one_of(u->node, TEXTS("Softmax", "Shape")) &&
            !(passes_fill(b, h, u->node, v) && outputs_end_in_softmax(b, h, u->node)))
            return false;
    }
    return true;
}

/* Small tensors are worked out now, since attributes and later rules need their bytes. */
static const tensor *fitted(builder *b, const tensor *t)
{
    arena *memory = b->model->memory;
    const tensor *lazy = tensor_within_half(memory, t, mask_fill, b->err);
    if (!lazy || !t->bytes)
        return lazy;
    const void *bytes = tensor_load(memory, lazy, b->err);
    return bytes ? tensor_from_bytes(memory, DTYPE_FLOAT32, t->size, bytes, b->err) : NULL;
}

static value *fitted_constant(builder *b, halving *h, const value *v)
{
    if (!half_note_of(b, h, v)->fitted) {
        value *made = build_constant(b, build_text(b, "%s.fitted", v->name ? v->name : "fill"),
                                     fitted(b, v->constant));
        half_note_of(b, h, made)->carries_mask = true;
        half_note_of(b, h, v)->fitted = made;
    }
    value *known = half_note_of(b, h, v)->fitted;
    return known ? known : &b->poison;
}

/* Masks are filled with the lowest float32, of which a Softmax needs only that it is very low. */
static void fit_masks(builder *b, node *n, void *state)
{
    halving *h = state;
    for (size_t i = 0; i < n->output_count; i++) {
        const value *v = n->outputs[i];
        bool ends = is_float(v) && ends_in_softmax(b, h, v);
        if (v)
            half_note_of(b, h, v)->ends_in_softmax = ends;
    }
    if (!outputs_end_in_softmax(b, h, n))
        return;
    for (size_t i = 0; i < n->input_count; i++) {
        const value *v = node_input(n, i);
        if (is_float(v) && v->constant && passes_fill(b, h, n, v) &&
            constant_peak(b, h, v) > HALF_LARGEST)
            node_set_input(n, i, fitted_constant(b, h, v));
    }
    const tensor *fill = fills_beyond_half(b, n) ? fitted(b, constant_fill(n)) : NULL;
    if (fill && !node_set_attribute(n, (attribute){"value", ATTRIBUTE_TENSOR, .tensor = fill}))
        no_memory(b->err);
    if (fill && n->outputs[0])
        half_note_of(b, h, n->outputs[0])->carries_mask = true;
}

static bool recorded_unfit(builder *b, halving *h, const value *v)
{
    float peak = v->statistics ? v->statistics->peak : 0;
    return (peak > largest_recorded || (peak > 0 && peak < smallest_peak)) &&
           !half_note_of(b, h, v)->carries_mask;
}

/* A faint bias does no harm by vanishing, but a faint epsilon or matrix does. */
static bool constant_unfit(builder *b, halving *h, const value *v)
{
    float peak = constant_peak(b, h, v);
    bool matters = tensor_count(v->constant) == 1 || is_weight_matrix(v);
    return peak > HALF_LARGEST || (matters && peak > 0 && peak < smallest_peak);
}

bool half_unfit(builder *b, halving *h, const value *v)
{
    if (!is_float(v))
        return false;
    if (v->constant)
        return constant_unfit(b, h, v);
    return half_note_of(b, h, v)->is_suspect || recorded_unfit(b, h, v);
}

static bool raises_suspicion(builder *b, halving *h, const node *n)
{
    const value *x = node_input(n, 0);
    if (node_is(n, "Cast")) /* such as the sums of an integer product */
        return x && x->type != DTYPE_BOOL && dtype_size(x->type) > 2 && !is_float(x) &&
               is_data(b, h, x);
    if (node_is(n, "Mul") && x == node_input(n, 1))
        return true;
    return fills_beyond_half(b, n) ||
           is_one_of(n, TEXTS("Cosh", "CumSum", "DynamicQuantizeLinear", "Exp", "Pow", "ReduceL1",
                              "ReduceL2", "ReduceProd", "ReduceSum", "ReduceSumSquare", "Sinh"));
}

/* A recorded range speaks for its own value only, unless the next has no record. */
static bool passes_suspicion(builder *b, halving *h, const value *v, const value *result)
{
    if (!is_float(v) || v->constant || !result->statistics)
        return half_unfit(b, h, v);
    return half_note_of(b, h, v)->is_suspect;
}

/* Whether the result is of ordinary size again, whatever went in. */
static bool restores_size(builder *b, halving *h, const node *n)
{
    const value *x = node_input(n, 0);
    const value *y = node_input(n, 1);
    if (node_is(n, "Div") && x && y)
        return !x->constant && !y->constant && half_note_of(b, h, y)->is_suspect;
    if (node_is(n, "Mul") && x && y)
        return half_note_of(b, h, x)->is_inverse || half_note_of(b, h, y)->is_inverse;
    if (is_one_of(n, TEXTS(PRODUCTS)))
        return !(is_float(y) && y->constant && constant_peak(b, h, y) > HALF_LARGEST);
    return is_one_of(n, TEXTS(NORMS, "Cos", "Erf", "Log", "Sigmoid", "Sin", "Softmax", "Tanh"));
}

static void mark_suspects(builder *b, node *n, void *state)
{
    halving *h = state;
    const value *first = node_input(n, 0);
    bool inverts = node_is(n, "Reciprocal") || (node_is(n, "Div") && first && first->constant);
    bool passed = false;
    bool masked = false;
    for (size_t i = 0; n->output_count > 0 && n->outputs[0] && i < n->input_count; i++) {
        const value *v = node_input(n, i);
        passed = passed || passes_suspicion(b, h, v, n->outputs[0]);
        masked = masked || (v && half_note_of(b, h, v)->carries_mask);
    }
    bool suspect = raises_suspicion(b, h, n) || (passed && !restores_size(b, h, n));
    for (size_t i = 0; i < n->output_count; i++) {
        if (!is_float(n->outputs[i]))
            continue;
        half_note *note = half_note_of(b, h, n->outputs[i]);
        note->is_suspect = suspect;
        note->is_inverse = suspect && inverts;
        note->carries_mask |= masked && note->ends_in_softmax;
    }
}

bool half_study(model *m, halving *h, error *err)
{
    static const pass steps[] = {
        {.name = "mark-data", .rewrite = mark_data, .nested = true},
        {.name = "fit-masks", .rewrite = fit_masks, .nested = true, .backwards = true},
        {.name = "mark-suspects", .rewrite = mark_suspects, .nested = true},
    };
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(steps); i++)
        ok = pass_run_with(&steps[i], m, h, err);
    return ok;
}

bool half_suits(builder *b, halving *h, const node *n)
{
    const value *x = node_input(n, 0);
    if (!x || !reads_data(b, h, n))
        return false;
    if (is_one_of(n, TEXTS(NORMS)))
        return x->statistics && x->statistics->peak <= largest_squared;
    if (node_is(n, "Cast"))
        return !is_float(n->outputs[0]);
    /* Those that take float16 in every opset, and need nothing but its precision. */
    return is_one_of(
        n, TEXTS(MOVING_OPERATORS, PRODUCTS, "Abs", "Add", "ArgMax", "ArgMin", "Attention",
                 "AveragePool", "BatchNormalization", "Clip", "Cos", "DepthToSpace", "Div", "Elu",
                 "Erf", "GatherElements", "GatherND", "Gelu", "GlobalAveragePool", "GlobalMaxPool",
                 "Greater", "HardSigmoid", "HardSwish", "IsNaN", "LeakyRelu", "Less", "LogSoftmax",
                 "Max", "MaxPool", "Min", "Mish", "Mul", "Neg", "PRelu", "Pad", "ReduceMax",
                 "ReduceMean", "ReduceMin", "Relu", "Resize", "Selu", "Shape", "Sigmoid", "Sin",
                 "Size", "Softmax", "SpaceToDepth", "Sqrt", "Sub", "Sum", "Tanh"));
}
