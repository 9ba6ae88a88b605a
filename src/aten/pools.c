/* Maxima and means over windows. */
#include "aten/operators.h"
#include "base/text.h"

static value *pool(builder *b, call *c)
{
    int axes = spatial_axes_in(c->name);
    bool averages = text_equal(c->op->detail, "AveragePool");
    extent kernel = arg_repeated(c, "kernel_size", axes, 1);
    extent strides = arg_items(c, "stride").count > 0 ? arg_repeated(c, "stride", axes, 1) : kernel;
    extent dilations = arg_repeated(c, "dilation", axes, 1);
    extent padding = arg_repeated(c, "padding", axes, 0);
    paddings pads = paddings_of(padding, padding);
    attribute_list settings = ATTRIBUTES(
        INTS_ATTRIBUTE("kernel_shape", ints_of(&kernel)),
        INTS_ATTRIBUTE("strides", ints_of(&strides)),
        INTS_ATTRIBUTE("pads", ((int_list){pads.items, pads.count})),
        INT_ATTRIBUTE("ceil_mode", arg_bool(c, "ceil_mode", false)),
        averages ? INT_ATTRIBUTE("count_include_pad", arg_bool(c, "count_include_pad", true))
                 : INTS_ATTRIBUTE("dilations", ints_of(&dilations)));
    value *x = arg_as(c, arg_at(c, 0), DTYPE_FLOAT32);
    if (c->refusal)
        return NULL;
    value *pooled = build_op(b, c->op->detail, VALUES(add_batch(b, x, axes + 2)), settings);
    return drop_batch(b, pooled, x, axes + 2);
}

/* [outputs, width]: the places in each window, whose last is repeated to fill the widest. `inside`
 * tells those repeats apart. Window n goes from floor(n size / outputs) to ceil((n + 1) size /
 * outputs). */
static value *adaptive_windows(builder *b, value *size, value *outputs, value **inside)
{
    value *scaled = op_unsqueeze(b, op_mul(b, emit_range(b, outputs), size), INTS(1));
    value *starts = op_div(b, scaled, outputs);
    value *lasts = op_div(b, op_add(b, scaled, with_number(b, "Sub", size, 1)), outputs);
    value *reach = emit_reduce(b, "ReduceMax", op_sub(b, lasts, starts), INTS(0, 1), false);
    value *places = op_add(b, starts, emit_range(b, with_number(b, "Add", reach, 1)));
    *inside = op_binary(b, "LessOrEqual", places, lasts);
    return op_binary(b, "Min", places, lasts);
}

static value *pool_axis(builder *b, call *c, value *x, int axis, value *outputs)
{
    value *inside = NULL;
    value *places = adaptive_windows(b, op_size(b, x, axis), outputs, &inside);
    value *windows = op_gather(b, x, places, axis);
    if (text_equal(c->op->detail, "ReduceMax"))
        return emit_reduce(b, "ReduceMax", windows, INTS(axis + 1), false);
    value *shares = op_cast(b, inside, c->type);
    shares = op_div(b, shares, emit_reduce(b, "ReduceSum", shares, INTS(1), true));
    extent after = axes_between(2, 1 + c->shape.rank - axis);
    shares = after.rank > 0 ? op_unsqueeze(b, shares, ints_of(&after)) : shares;
    return emit_reduce(b, "ReduceSum", op_mul(b, windows, shares), INTS(axis + 1), false);
}

static value *adaptive_pool(builder *b, call *c)
{
    int rank = c->shape.rank;
    extent axes = axes_between(rank - spatial_axes_in(c->name), rank);
    operand_list sizes = arg_items(c, "output_size");
    value *x = arg_self(c);
    if (sizes.count == 0 || rank <= axes.rank)
        return call_refuse(c, "with such sizes");
    bool is_global = true;
    for (size_t i = 0; i < sizes.count; i++)
        is_global &= sizes.items[i].kind == OPERAND_LITERAL && sizes.items[i].integer == 1;
    if (is_global && rank == axes.rank + 2 && text_equal(c->op->detail, "ReduceMean"))
        return op_unary(b, "GlobalAveragePool", x);
    if (is_global)
        return emit_reduce(b, c->op->detail, x, ints_of(&axes), true);
    for (int i = 0; i < axes.rank; i++) {
        value *outputs = arg_as(c, sizes.items[(size_t)i % sizes.count], DTYPE_INT64);
        x = pool_axis(b, c, x, (int)axes.dims[i], outputs);
    }
    return x;
}

const aten_operator aten_pools[] = {
    {"max_pool1d max_pool2d max_pool3d max_pool2d_with_indices max_pool3d_with_indices", pool,
     "MaxPool"},
    {"avg_pool1d avg_pool2d avg_pool3d", pool, "AveragePool"},
    {"adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d _adaptive_avg_pool2d",
     adaptive_pool, "ReduceMean"},
    {"adaptive_max_pool1d adaptive_max_pool2d", adaptive_pool, "ReduceMax"},
    {0},
};
