/* Interpolation. */
#include "aten/operators.h"
#include "base/text.h"

#define TEXT_ATTRIBUTE(name, text) ((attribute){name, ATTRIBUTE_STRING, .string = (text)})

/* In float32 and in PyTorch's order, since Resize rounds the other way at some sizes. */
static value *nearest_by_size(builder *b, value *x, int axis, value *size)
{
    value *before = op_size(b, x, axis);
    value *wanted = op_cast(b, size, DTYPE_FLOAT32);
    value *step = op_div(b, op_cast(b, before, DTYPE_FLOAT32), wanted);
    value *places = op_mul(b, op_cast(b, emit_range(b, size), DTYPE_FLOAT32), step);
    places = op_cast(b, places, DTYPE_INT64);
    return op_gather(b, x, op_binary(b, "Min", places, with_number(b, "Sub", before, 1)), axis);
}

/* Resize's scales or sizes for all axes, from those of the spatial ones. */
static value *for_all_axes(builder *b, value *x, value_list spatial, bool are_scales)
{
    size_list all = {0};
    for (int axis = 0; axis < 2; axis++)
        sizes_append(&all, are_scales ? build_float(b, 1) : op_size(b, x, axis));
    for (size_t i = 0; i < spatial.count; i++)
        sizes_append(&all, spatial.items[i]);
    return emit_vector(b, (value_list){all.items, all.count});
}

static value *upsample(builder *b, call *c)
{
    const char *mode = c->op->detail;
    bool is_nearest = text_equal(mode, "nearest");
    value *x = arg_as(c, arg_at(c, 0), DTYPE_FLOAT32);
    value_list sizes = arg_values(c, "output_size", DTYPE_INT64);
    value_list scales = arg_values(c, "scale_factors", DTYPE_FLOAT32);
    if (is_nearest && sizes.count > 0) {
        for (size_t i = 0; i < min_size(sizes.count, MAX_RANK); i++)
            x = nearest_by_size(b, x, 2 + (int)i, sizes.items[i]);
        return x;
    }
    bool aligns = arg_bool(c, "align_corners", false);
    value *inputs[] = {x, NULL, NULL, NULL};
    size_t last = sizes.count > 0 ? 3 : 2;
    inputs[last] = for_all_axes(b, x, sizes.count > 0 ? sizes : scales, sizes.count == 0);
    const char *grid_kind = aligns ? "align_corners" : "half_pixel";
    return build_op(b, "Resize", (value_list){inputs, last + 1},
                    ATTRIBUTES(TEXT_ATTRIBUTE("mode", mode),
                               TEXT_ATTRIBUTE("nearest_mode", "floor"),
                               TEXT_ATTRIBUTE("coordinate_transformation_mode",
                                              is_nearest ? "asymmetric" : grid_kind)));
}

static value *sample_grid(builder *b, call *c)
{
    static const char *const modes[][3] = {{"bilinear", "nearest", "bicubic"},
                                           {"linear", "nearest", "cubic"}};
    static const char *const edges[] = {"zeros", "border", "reflection"};
    uint64_t mode = (uint64_t)arg_int(c, "interpolation_mode", 0);
    uint64_t edge = (uint64_t)arg_int(c, "padding_mode", 0);
    if (mode > 2 || edge > 2)
        return call_refuse(c, "in such a mode");
    if (!call_needs_opset(c, c->shape.rank == 4 ? 16 : 20))
        return NULL;
    value *x = arg_as(c, arg_at(c, 0), DTYPE_FLOAT32);
    return build_op(
        b, "GridSample", VALUES(x, arg_as(c, arg(c, "grid"), DTYPE_FLOAT32)),
        ATTRIBUTES(TEXT_ATTRIBUTE("mode", modes[b->model->opset >= 20][mode]),
                   TEXT_ATTRIBUTE("padding_mode", edges[edge]),
                   INT_ATTRIBUTE("align_corners", arg_bool(c, "align_corners", false))));
}

const aten_operator aten_resampling[] = {
    {"upsample_nearest1d.vec upsample_nearest2d.vec upsample_nearest3d.vec", upsample, "nearest"},
    {"upsample_linear1d.vec upsample_bilinear2d.vec upsample_trilinear3d.vec", upsample, "linear"},
    {"upsample_bicubic2d.vec", upsample, "cubic"},
    {"grid_sampler grid_sampler_2d", sample_grid},
    {0},
};
