/* Normalisation, in float32. */
#include <float.h>

#include "aten/operators.h"
#include "nn/layers.h"

static value *floats(call *c, const char *name)
{
    return arg_optional(c, name, DTYPE_FLOAT32);
}

static value *or_filled(builder *b, value *given, float number, value *dims)
{
    return given ? given : op_binary(b, "Expand", build_float(b, number), dims);
}

static float epsilon_of(call *c, double fallback)
{
    return (float)arg_number(c, "eps", fallback);
}

static extent last_axes(call *c)
{
    return axes_between(-(int)min_size(arg_items(c, "normalized_shape").count, MAX_RANK), 0);
}

static value *layer_norm(builder *b, call *c)
{
    extent axes = last_axes(c);
    value *x = arg_floats(c);
    value *dims = arg_sizes(c, "normalized_shape");
    value *gain = or_filled(b, floats(c, "weight"), 1, dims);
    value *bias = floats(c, "bias");
    bias = gain->constant ? bias : or_filled(b, bias, 0, dims);
    if (!failed(b->err) && gain->shape.rank != axes.rank)
        return call_refuse(c, "with such weights");
    return nn_standardize(b, x, gain, bias, epsilon_of(c, 1e-5));
}

static value *rms_norm(builder *b, call *c)
{
    extent axes = last_axes(c);
    value *x = arg_floats(c);
    value *power = emit_reduce(b, "ReduceMean", with_number(b, "Pow", x, 2), ints_of(&axes), true);
    value *root = op_unary(b, "Sqrt", with_number(b, "Add", power, epsilon_of(c, FLT_EPSILON)));
    value *scaled = op_div(b, x, root);
    value *gain = floats(c, "weight");
    return gain ? op_mul(b, scaled, gain) : scaled;
}

static value *channel_count(builder *b, value *x)
{
    return op_unsqueeze(b, op_size(b, x, 1), INTS(0));
}

static value *standardize_channels(builder *b, value *x, value *gain, value *bias, float epsilon)
{
    value *dims = channel_count(b, x);
    gain = or_filled(b, gain, 1, dims);
    bias = or_filled(b, bias, 0, dims);
    return build_op(b, "InstanceNormalization", VALUES(x, gain, bias),
                    ATTRIBUTES(FLOAT_ATTRIBUTE("epsilon", epsilon)));
}

static value *group_norm(builder *b, call *c)
{
    arg(c, "N"), arg(c, "C"), arg(c, "HxW"); /* the input has them */
    int64_t groups = arg_int(c, arg_is_given(c, "group") ? "group" : "num_groups", 1);
    value *x = arg_floats(c);
    value *gain = floats(c, "weight");
    value *bias = floats(c, "bias");
    if (c->shape.rank > 2 && dim_is(c->shape.dims[1], groups))
        return standardize_channels(b, x, gain, bias, epsilon_of(c, 1e-5));
    value *grouped = op_reshape(b, x, INTS(0, groups, -1));
    grouped = standardize_channels(b, grouped, NULL, NULL, epsilon_of(c, 1e-5));
    x = emit_reshape(b, grouped, op_unary(b, "Shape", x));
    x = gain ? op_mul(b, x, emit_followed_by(b, gain, c->shape.rank - 2)) : x;
    return bias ? op_add(b, x, emit_followed_by(b, bias, c->shape.rank - 2)) : x;
}

static value *normalize_by(builder *b, call *c, value *x, value *mean, value *variance)
{
    value *dims = channel_count(b, x);
    value *gain = or_filled(b, floats(c, "weight"), 1, dims);
    value *bias = or_filled(b, floats(c, "bias"), 0, dims);
    return build_op(b, "BatchNormalization", VALUES(x, gain, bias, mean, variance),
                    ATTRIBUTES(FLOAT_ATTRIBUTE("epsilon", epsilon_of(c, 1e-5))));
}

/* One that keeps no statistics takes the batch's, in eval mode too. */
static value *batch_norm(builder *b, call *c)
{
    value *x = arg_floats(c);
    value *mean = floats(c, "running_mean");
    value *variance = floats(c, "running_var");
    if (arg_bool(c, "training", false) && mean)
        return call_refuse(c, "in training mode");
    if (mean && variance)
        return normalize_by(b, c, x, mean, variance);
    extent others = axes_between(1, c->shape.rank);
    others.dims[0] = 0;
    mean = emit_reduce(b, "ReduceMean", x, ints_of(&others), false);
    value *centred = op_sub(b, x, emit_followed_by(b, mean, c->shape.rank - 2));
    variance = emit_reduce(b, "ReduceMean", op_mul(b, centred, centred), ints_of(&others), false);
    return normalize_by(b, c, x, mean, variance);
}

static value *instance_norm(builder *b, call *c)
{
    if (!arg_bool(c, "use_input_stats", true))
        return batch_norm(b, c);
    if (arg_is_given(c, "running_mean"))
        return call_refuse(c, "in training mode");
    value *x = arg_floats(c);
    value *gain = floats(c, "weight");
    value *bias = floats(c, "bias");
    return standardize_channels(b, x, gain, bias, epsilon_of(c, 1e-5));
}

/* In the form that the optimiser folds without loading the weights. */
static value *weight_norm(builder *b, call *c)
{
    bool over_all = arg_int(c, "dim", 0) == -1;
    int kept = arg_axis(c, "dim", 0, c->shape.rank);
    extent others = {0};
    for (int axis = 0; axis < c->shape.rank; axis++) {
        if (over_all || axis != kept)
            others.dims[others.rank++] = axis;
    }
    value *direction = arg_floats(c);
    value *length = others.rank > 0 ? emit_reduce(b, "ReduceL2", direction, ints_of(&others), true)
                                    : op_unary(b, "Abs", direction);
    return op_mul(b, direction, op_div(b, arg_as(c, arg(c, "g"), DTYPE_FLOAT32), length));
}

const aten_operator aten_norms[] = {
    {"layer_norm native_layer_norm", layer_norm},
    {"rms_norm", rms_norm},
    {"group_norm native_group_norm", group_norm},
    {"batch_norm _native_batch_norm_legit_no_training _native_batch_norm_legit.no_stats",
     batch_norm},
    {"instance_norm", instance_norm},
    {"_weight_norm", weight_norm},
    {0},
};
