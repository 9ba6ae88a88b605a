/* Convolutions, and what they share with pools. */
#include "aten/operators.h"
#include "base/text.h"

paddings paddings_of(extent before, extent after)
{
    paddings both = {.count = 2 * (size_t)before.rank};
    for (int i = 0; i < before.rank; i++) {
        both.items[i] = before.dims[i];
        both.items[before.rank + i] = after.dims[i];
    }
    return both;
}

/* For "same", the odd one goes at the end. */
static paddings read_paddings(call *c, const value *filters, extent dilations)
{
    if (!text_ends_with(c->name, ".padding")) {
        extent both = arg_repeated(c, "padding", dilations.rank, 0);
        return paddings_of(both, both);
    }
    bool same = text_equal(arg_string(c, "padding", "valid"), "same");
    extent before = {dilations.rank};
    extent after = before;
    for (int i = 0; same && i < dilations.rank; i++) {
        dim taps = filters->shape.dims[2 + i];
        if (!taps.known || taps.size > INT32_MAX)
            call_refuse(c, "with a kernel whose size varies");
        int64_t reach = c->refusal ? 0 : dilations.dims[i] * (taps.size - 1);
        before.dims[i] = reach / 2;
        after.dims[i] = reach - reach / 2;
    }
    return paddings_of(before, after);
}

static value *convolution(builder *b, call *c)
{
    bool transposed = arg_bool(c, "transposed", c->op->detail != NULL);
    value *x = arg_as(c, arg(c, "input"), DTYPE_FLOAT32);
    value *filters = arg_as(c, arg(c, "weight"), DTYPE_FLOAT32);
    int rank = filters->shape.rank;
    if (rank < 3)
        return call_refuse(c, "with such weights");
    extent strides = arg_repeated(c, "stride", rank - 2, 1);
    extent dilations = arg_repeated(c, "dilation", rank - 2, 1);
    extent added = arg_repeated(c, "output_padding", rank - 2, 0);
    paddings pads = read_paddings(c, filters, dilations);
    const attribute settings[] = {
        INTS_ATTRIBUTE("strides", ints_of(&strides)),
        INTS_ATTRIBUTE("dilations", ints_of(&dilations)),
        INTS_ATTRIBUTE("pads", ((int_list){pads.items, pads.count})),
        INT_ATTRIBUTE("group", arg_int(c, "groups", 1)),
        INTS_ATTRIBUTE("output_padding", ints_of(&added)),
    };
    value *inputs[] = {add_batch(b, x, rank), filters, NULL};
    inputs[2] = arg_optional(c, "bias", DTYPE_FLOAT32);
    if (c->refusal)
        return NULL;
    value *result =
        build_op(b, transposed ? "ConvTranspose" : "Conv", (value_list){inputs, inputs[2] ? 3 : 2},
                 (attribute_list){settings, COUNT_OF(settings) - !transposed});
    return drop_batch(b, result, x, rank);
}

const aten_operator aten_convolutions[] = {
    {"conv1d conv2d conv3d conv1d.padding conv2d.padding conv3d.padding convolution", convolution},
    {"conv_transpose1d conv_transpose2d.input conv_transpose3d.input", convolution, "transposed"},
    {0},
};
