#include "nn/frames.h"

#include <math.h>

#include "nn/layers.h"
#include "tensor/folds.h"
#include "tensor/recipes.h"

value *nn_waveform_conv(builder *b, scope module, value *samples, strided_conv conv)
{
    value *x = op_unsqueeze(b, samples, INTS(1));
    value *taps = weight(b, module, "weight", EXTENT(conv.filters, 1, conv.kernel));
    value *bias = conv.has_bias ? weight(b, module, "bias", EXTENT(conv.filters)) : NULL;
    return build_op(b, "Conv", bias ? VALUES(x, taps, bias) : VALUES(x, taps),
                    ATTRIBUTES(INTS_ATTRIBUTE("strides", INTS(conv.stride))));
}

/* [batch, windows, kernel * channels]: what each step of the convolution sees. */
static value *windows(builder *b, value *x, strided_conv conv)
{
    value *dims = op_unary(b, "Shape", x);
    value *length = op_gather(b, dims, build_int(b, 1), 0);
    value *end = op_sub(b, length, build_int(b, conv.kernel - 1));
    value *zero = build_int(b, 0);
    value *stride = build_int(b, conv.stride);
    value *starts = build_op(b, "Range", VALUES(zero, end, stride), NO_ATTRIBUTES);
    value *kernel = build_int(b, conv.kernel);
    value *one = build_int(b, 1);
    value *taps = build_op(b, "Range", VALUES(zero, kernel, one), NO_ATTRIBUTES);
    value *steps = op_add(b, op_unsqueeze(b, starts, INTS(1)), taps);
    return op_reshape(b, op_gather(b, x, steps, 1), INTS(0, 0, conv.kernel * nn_width(x)));
}

value *nn_strided_conv(builder *b, scope module, value *x, strided_conv conv)
{
    arena *memory = b->model->memory;
    const tensor *stored =
        weight_tensor(b, module, "weight", EXTENT(conv.filters, nn_width(x), conv.kernel));
    const tensor *by_tap = tensor_filters_by_tap(memory, stored, b->err);
    value *matrix = build_constant(b, build_text(b, "%s.weight.T", module.path),
                                   tensor_transpose(memory, by_tap, b->err));
    value *y = op_matmul(b, windows(b, x, conv), matrix);
    return conv.has_bias ? op_add(b, y, weight(b, module, "bias", EXTENT(conv.filters))) : y;
}

value *nn_channel_norm(builder *b, scope module, value *x, float epsilon)
{
    extent channels = EXTENT(shape_from_end(&x->shape, -2).size);
    value *gain = weight(b, module, "weight", channels);
    value *bias = weight(b, module, "bias", channels);
    return build_op(b, "InstanceNormalization", VALUES(x, gain, bias),
                    ATTRIBUTES(FLOAT_ATTRIBUTE("epsilon", epsilon)));
}

value *nn_swap_channels(builder *b, value *x)
{
    return op_transpose(b, x, INTS(0, 2, 1));
}

static const tensor *with_lengths(arena *memory, const tensor *directions, const tensor *lengths,
                                  error *err)
{
    size_t taps = tensor_count(lengths);
    double *squares = arena_new(memory, double, taps);
    if (!squares)
        return no_memory(err);
    float *factors = tensor_load(memory, lengths, err);
    if (!factors || !tensor_sum_squares(directions, 2, squares, err))
        return NULL;
    for (size_t i = 0; i < taps; i++)
        factors[i] = squares[i] > 0 ? (float)(factors[i] / sqrt(squares[i])) : 0;
    return tensor_scale(memory, directions, 2, factors, SCALE_MULTIPLY, err);
}

value *nn_normed_filters(builder *b, scope module, extent size)
{
    /* PyTorch 2.1 renamed the two. */
    bool renamed = weight_exists(b, module, "parametrizations.weight.original0");
    const tensor *lengths =
        weight_tensor(b, module, renamed ? "parametrizations.weight.original0" : "weight_g",
                      EXTENT(1, 1, size.dims[2]));
    const tensor *filters =
        weight_tensor(b, module, renamed ? "parametrizations.weight.original1" : "weight_v", size);
    if (weights_complete(b))
        filters = with_lengths(b->model->memory, filters, lengths, b->err);
    return build_constant(b, build_text(b, "%s.weight", module.path), filters);
}

value *nn_frame_mask(builder *b, value *mask, value *x, int64_t reach, int64_t stride)
{
    value *frames = op_assume(b, op_indices(b, x, 1), 0, x->shape.dims[1]);
    value *starts = op_mul(b, frames, build_int(b, stride));
    value *lasts = op_add(b, starts, build_int(b, reach - 1));
    value *real = op_binary(b, "Less", lasts, op_reduce(b, "ReduceSum", mask, 1));
    return op_cast(b, real, DTYPE_FLOAT32);
}
