#include "nn/convolution.h"

#include <math.h>

#include "build/ops.h"
#include "tensor/folds.h"

/* PyTorch's default, which no config changes. */
static const double batch_norm_epsilon = 1e-5;

/* 1 after an error. */
static int64_t channels_of(const value *x)
{
    dim channels = shape_from_end(&x->shape, -3);
    return channels.known ? channels.size : 1;
}

value *nn_patches(builder *b, scope module, value *x, int64_t width, area patch)
{
    value *taps =
        weight(b, module, "weight", EXTENT(width, channels_of(x), patch.height, patch.width));
    value *bias = weight(b, module, "bias", EXTENT(width));
    int_list size = INTS(patch.height, patch.width);
    return build_op(
        b, "Conv", VALUES(x, taps, bias),
        ATTRIBUTES(INTS_ATTRIBUTE("kernel_shape", size), INTS_ATTRIBUTE("strides", size)));
}

/* What a batch norm multiplies each channel by, and then adds. */
typedef struct channel_affine {
    float *factors, *offsets;
} channel_affine;

/* NULL once any weight is missing. */
static float *load_vector(builder *b, arena *scratch, scope norm, const char *name, int64_t count)
{
    const value *v = weight(b, norm, name, EXTENT(count));
    return weights_complete(b) ? tensor_load(scratch, v->constant, b->err) : NULL;
}

static bool read_batch_norm(builder *b, arena *scratch, scope norm, int64_t channels,
                            channel_affine *affine)
{
    affine->factors = load_vector(b, scratch, norm, "weight", channels);
    affine->offsets = load_vector(b, scratch, norm, "bias", channels);
    const float *means = load_vector(b, scratch, norm, "running_mean", channels);
    const float *variances = load_vector(b, scratch, norm, "running_var", channels);
    if (!affine->factors || !affine->offsets || !means || !variances)
        return false;
    for (int64_t i = 0; i < channels; i++) {
        double factor = affine->factors[i] / sqrt(variances[i] + batch_norm_epsilon);
        affine->factors[i] = (float)factor;
        affine->offsets[i] = (float)(affine->offsets[i] - means[i] * factor);
        if (!isfinite(affine->factors[i]) || !isfinite(affine->offsets[i]))
            return fail(b->err, ERROR_INPUT,
                        "%s: the batch norm %s gives no finite numbers (a running_var is %g)\n"
                        "The checkpoint is damaged, or its training diverged.",
                        b->weights->source->label, norm.path, variances[i]);
    }
    return true;
}

value *nn_normed_convolution(builder *b, scope module, value *x, convolution c)
{
    scope norm = scope_in(b, module, "normalization");
    scope own = scope_in(b, module, "convolution");
    value *taps = weight(b, own, "weight", EXTENT(c.channels, channels_of(x), c.kernel, c.kernel));
    value *bias = NULL;
    arena scratch = {0};
    channel_affine affine = {0};
    if (read_batch_norm(b, &scratch, norm, c.channels, &affine)) {
        const tensor *scaled = tensor_scale(b->model->memory, taps->constant, 0, affine.factors,
                                            SCALE_MULTIPLY, b->err);
        taps = build_constant(b, build_text(b, "%s.normed_weight", own.path), scaled);
        bias = build_vector(b, build_text(b, "%s.normed_bias", own.path), DTYPE_FLOAT32,
                            affine.offsets, (size_t)c.channels);
    }
    arena_free(&scratch);
    int64_t pad = c.kernel / 2;
    return build_op(b, "Conv", bias ? VALUES(x, taps, bias) : VALUES(x, taps),
                    ATTRIBUTES(INTS_ATTRIBUTE("kernel_shape", INTS(c.kernel, c.kernel)),
                               INTS_ATTRIBUTE("pads", INTS(pad, pad, pad, pad)),
                               INTS_ATTRIBUTE("strides", INTS(c.stride, c.stride))));
}

value *nn_grid_to_sequence(builder *b, value *x)
{
    return op_transpose(b, op_reshape(b, x, INTS(0, 0, -1)), INTS(0, 2, 1));
}
