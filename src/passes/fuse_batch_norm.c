/* In inference a BatchNormalization scales and shifts each channel, which the weights and the bias
 * of the layer before it can do instead. */
#include <math.h>

#include "passes/simplify.h"
#include "tensor/folds.h"

enum { GAIN = 1, SHIFT, MEAN, VARIANCE, NORM_INPUTS };

static bool is_vector(const value *v, int64_t count)
{
    return is_float_constant(v) && extent_equal(v->constant->size, EXTENT(count));
}

/* The axis of a layer's weights that runs over its output channels; -1 if there is no one such. */
static int channel_axis(const node *layer)
{
    if (node_is(layer, "Conv"))
        return 0;
    if (node_is(layer, "ConvTranspose"))
        return node_int(layer, "group", 1) == 1 ? 1 : -1;
    if (node_is(layer, "Gemm") && node_float(layer, "beta", 1) == 1)
        return node_int(layer, "transB", 0) ? 0 : 1;
    return -1;
}

static bool can_fuse(const node *norm, const node *layer)
{
    int axis = channel_axis(layer);
    const value *weights = axis >= 0 ? node_input(layer, 1) : NULL;
    if (!is_float_constant(weights) || weights->shape.rank < 2 ||
        value_only_reader(weights) != layer ||
        tensor_fold_depth(weights->constant) >= DEEPEST_FOLD ||
        read_only_by(layer, norm->op) != norm || node_int(norm, "training_mode", 0) ||
        !node_int(norm, "spatial", 1))
        return false;
    int64_t channels = weights->constant->size.dims[axis];
    bool ok = !node_input(layer, 2) || is_vector(node_input(layer, 2), channels);
    for (size_t i = GAIN; ok && i < NORM_INPUTS; i++)
        ok = is_vector(node_input(norm, i), channels);
    return ok;
}

/* Sets the factor for each channel's weights, and its new bias. False unless all are finite. */
static bool work_out(builder *b, arena *scratch, const node *norm, const value *bias,
                     float *factors, float *biases)
{
    const float *given[NORM_INPUTS] = {0};
    for (size_t i = GAIN; i < NORM_INPUTS; i++) {
        given[i] = tensor_load(scratch, node_input(norm, i)->constant, b->err);
        if (!given[i])
            return false;
    }
    const float *old = bias ? tensor_load(scratch, bias->constant, b->err) : NULL;
    double epsilon = node_float(norm, "epsilon", 1e-5F);
    bool ok = !failed(b->err);
    for (size_t i = 0; ok && i < tensor_count(node_input(norm, GAIN)->constant); i++) {
        double factor = given[GAIN][i] / sqrt(given[VARIANCE][i] + epsilon);
        factors[i] = (float)factor;
        biases[i] = (float)(((old ? old[i] : 0.0) - given[MEAN][i]) * factor + given[SHIFT][i]);
        ok = isfinite(factors[i]) && isfinite(biases[i]);
    }
    return ok;
}

static void rebuild(builder *b, node *norm, const node *layer, const float *factors,
                    const float *biases)
{
    arena *memory = b->model->memory;
    const value *weights = node_input(layer, 1);
    const value *shift = node_input(norm, SHIFT);
    value *scaled = build_constant(b, weights->name,
                                   tensor_scale(memory, weights->constant, channel_axis(layer),
                                                factors, SCALE_MULTIPLY, b->err));
    value *bias = build_constant(
        b, shift->name,
        tensor_from_bytes(memory, DTYPE_FLOAT32, shift->constant->size, biases, b->err));
    b->module = layer->module;
    node *fused = build_node(b, layer->op, VALUES(node_input(layer, 0), scaled, bias),
                             (attribute_list){layer->attributes, layer->attribute_count}, 1);
    if (!fused)
        return;
    fused->name = layer->name;
    pass_replace(b, norm->outputs[0], fused->outputs[0]);
}

bool fuse_batch_norm(builder *b, node *n)
{
    const value *x = node_is(n, "BatchNormalization") ? node_input(n, 0) : NULL;
    if (!x || b->model->opset < 7 || !x->producer || !can_fuse(n, x->producer))
        return false;
    arena scratch = {0};
    size_t count = tensor_count(node_input(n, GAIN)->constant);
    float *numbers = arena_new(&scratch, float, 2 * count);
    bool ok = numbers
                  ? work_out(b, &scratch, n, node_input(x->producer, 2), numbers, numbers + count)
                  : fail_memory(b->err);
    if (ok)
        rebuild(b, n, x->producer, numbers, numbers + count);
    arena_free(&scratch);
    return ok;
}
