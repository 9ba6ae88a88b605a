/* Shape rules of convolutions and pools. */
#include "base/text.h"
#include "ops/rules.h"

/* How a kernel moves along one axis. */
typedef struct window {
    dim reach; /* of the kernel, with its dilation */
    int64_t stride, before, after;
    bool same; /* padded so that only the stride changes the length */
} window;

static int64_t listed(const node *n, const char *name, int index, int64_t fallback)
{
    const attribute *list = node_attribute(n, name, ATTRIBUTE_INTS);
    return list && (size_t)index < list->integers.count ? list->integers.items[index] : fallback;
}

/* Along spatial axis `axis` of `axes`. `weights` may be unknown. */
static window window_of(const inference *r, const shape *weights, int axis, int axes)
{
    const node *n = r->node;
    symbols *s = r->symbols;
    const char *padding = node_string(n, "auto_pad", "NOTSET");
    int64_t stated = listed(n, "kernel_shape", axis, 0);
    dim kernel = stated > 0 ? dim_number(stated) : shape_from_end(weights, axis - axes);
    window w = {
        .reach =
            dim_plus(s, dim_times(s, dim_plus(s, kernel, -1), listed(n, "dilations", axis, 1)), 1),
        .stride = listed(n, "strides", axis, 1),
        .before = listed(n, "pads", axis, 0),
        .after = listed(n, "pads", axes + axis, 0),
        .same = text_starts_with(padding, "SAME"),
    };
    /* Runtimes differ on which of the two counts. */
    if (text_equal(padding, "VALID") && (w.before != 0 || w.after != 0))
        w.reach = DIM_UNKNOWN;
    return w;
}

/* How far the kernel can move. */
static dim room(symbols *s, dim length, window w)
{
    dim left = dim_subtract(s, dim_plus(s, dim_plus(s, length, w.before), w.after), w.reach);
    return left.known && left.size < 0 ? DIM_UNKNOWN : left;
}

static dim positions(symbols *s, dim length, window w)
{
    if (w.same)
        return dim_ceil(s, length, w.stride);
    return dim_plus(s, dim_floor(s, room(s, length, w), w.stride), 1);
}

/* Batch and channels, and room for the rest. False if the ranks do not fit. */
static bool start_image(const inference *r, const shape *weights, dim channels, shape *out)
{
    int rank = input_shape(r, 0)->rank;
    *out = shape_of_rank(rank != RANK_UNKNOWN ? rank : weights->rank);
    if (out->rank == RANK_UNKNOWN)
        return true;
    out->dims[0] = input_dim(r, 0, 0);
    out->dims[1] = channels;
    return out->rank >= 3 && (weights->rank == RANK_UNKNOWN || weights->rank == out->rank);
}

static bool convolve(const inference *r, size_t weights_at)
{
    const shape *weights = input_shape(r, weights_at);
    shape out;
    if (!start_image(r, weights, input_dim(r, weights_at, 0), &out))
        return false;
    for (int i = 2; i < out.rank; i++)
        out.dims[i] =
            positions(r->symbols, input_dim(r, 0, i), window_of(r, weights, i - 2, out.rank - 2));
    return set_shape(r, 0, out);
}

bool rule_conv(const inference *r)
{
    return convolve(r, 1);
}

bool rule_quantized_conv(const inference *r)
{
    return convolve(r, 3);
}

/* The length that `positions` would have come from. */
static dim spread(symbols *s, dim length, window w)
{
    dim full = dim_add(s, dim_times(s, dim_plus(s, length, -1), w.stride), w.reach);
    return dim_subtract(s, full, dim_plus(s, dim_number(w.before), w.after));
}

bool rule_conv_transpose(const inference *r)
{
    symbols *s = r->symbols;
    const shape *weights = input_shape(r, 1);
    dim_list stated = attribute_list_of(r->node, "output_shape");
    shape out;
    if (!start_image(r, weights, dim_times(s, input_dim(r, 1, 1), node_int(r->node, "group", 1)),
                     &out))
        return false;
    for (int i = 2; i < out.rank; i++) {
        window w = window_of(r, weights, i - 2, out.rank - 2);
        int64_t extra = listed(r->node, "output_padding", i - 2, 0);
        if (stated.count >= out.rank - 2)
            out.dims[i] = stated.items[stated.count - out.rank + i];
        else if (!w.same)
            out.dims[i] = dim_plus(s, spread(s, input_dim(r, 0, i), w), extra);
        else if (extra == 0 && dim_at_least(s, w.reach, dim_number(w.stride)))
            out.dims[i] = dim_times(s, input_dim(r, 0, i), w.stride); /* else runtimes differ */
    }
    return set_shape(r, 0, out);
}

/* Rounding up, runtimes differ on a last window that starts in the padding. */
static dim positions_rounded_up(symbols *s, dim length, window w)
{
    dim last = dim_ceil(s, room(s, length, w), w.stride);
    bool starts_inside = dim_at_least(s, w.reach, dim_plus(s, dim_number(w.stride), w.after)) ||
                         dim_at_least(s, dim_plus(s, dim_plus(s, length, w.before), -1),
                                      dim_times(s, last, w.stride));
    return starts_inside ? dim_plus(s, last, 1) : DIM_UNKNOWN;
}

static dim pooled(const inference *r, dim length, window w)
{
    symbols *s = r->symbols;
    bool rounds_up = node_int(r->node, "ceil_mode", 0);
    if (w.same) /* ONNX Runtime pads as if there were no dilation */
        return rounds_up ? DIM_UNKNOWN : positions(s, length, w);
    /* An input that is shorter than the kernel is no error, and runtimes differ on the result. */
    if (!length.known && w.stride > 1 && !rounds_up &&
        !dim_at_least(s, dim_plus(s, dim_plus(s, dim_number(1), w.before), w.after), w.reach)) {
        dim operands[] = {room(s, length, w), dim_number(w.stride)};
        return dim_function(s, "pool", operands, 2);
    }
    return rounds_up ? positions_rounded_up(s, length, w) : positions(s, length, w);
}

static bool start_pool(const inference *r, shape *out)
{
    shape kernel = shape_of_rank(attribute_list_of(r->node, "kernel_shape").count + 2);
    return start_image(r, &kernel, input_dim(r, 0, 1), out);
}

bool rule_pool(const inference *r)
{
    shape out;
    if (!start_pool(r, &out))
        return false;
    for (int i = 2; i < out.rank; i++) {
        window w = window_of(r, &SHAPE_UNKNOWN, i - 2, out.rank - 2);
        if (!w.same || listed(r->node, "dilations", i - 2, 1) == 1)
            out.dims[i] = pooled(r, input_dim(r, 0, i), w);
    }
    return set_shape(r, 0, out) && set_shape(r, 1, out);
}

bool rule_global_pool(const inference *r)
{
    shape out = *input_shape(r, 0);
    for (int i = 2; i < out.rank; i++)
        out.dims[i] = dim_number(1);
    return set_shape(r, 0, out);
}

bool rule_unpool(const inference *r)
{
    shape out;
    if (!start_pool(r, &out))
        return false;
    dim_list stated = node_list(r->node, 2, NULL);
    for (int i = 2; i < out.rank; i++) {
        window w = window_of(r, &SHAPE_UNKNOWN, i - 2, out.rank - 2);
        out.dims[i] =
            stated.count != 0 ? stated.items[i] : spread(r->symbols, input_dim(r, 0, i), w);
    }
    return set_shape(r, 0, out);
}

bool rule_causal_conv(const inference *r)
{
    dim taps = dim_plus(r->symbols, input_dim(r, 1, 2), -1);
    dim history = dim_times(r->symbols, taps, node_int(r->node, "dilation", 1));
    set_shape(r, 1, (shape){3, {input_dim(r, 0, 0), input_dim(r, 0, 1), history}});
    return rule_same(r);
}
