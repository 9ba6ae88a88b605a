/* Shape rules of the operators that resample images and signals. */
#include <math.h>

#include "base/text.h"
#include "ops/rules.h"

/* Runtimes multiply in 32 bits or in 64, and may then differ by one. */
static dim scaled(symbols *s, dim length, double scale)
{
    if (!(scale > 1.0 / INT32_MAX && scale < INT32_MAX))
        return DIM_UNKNOWN;
    if (scale == floor(scale))
        return dim_times(s, length, (int64_t)scale);
    int exponent = 0;
    if (frexp(scale, &exponent) == 0.5)
        return dim_floor(s, length, (int64_t)(1 / scale));
    double exact = floor((double)length.size * scale);
    bool agree =
        length.known && exact < INT32_MAX && exact == floorf((float)length.size * (float)scale);
    return agree ? dim_number((int64_t)exact) : DIM_UNKNOWN;
}

static int resize_scales(const inference *r, double scales[LONGEST_LIST])
{
    const attribute *listed = node_attribute(r->node, "scales", ATTRIBUTE_FLOATS);
    if (!listed)
        return constant_reals(node_input(r->node, r->node->input_count > 2 ? 2 : 1), scales);
    int count = listed->reals.count > LONGEST_LIST ? COUNT_UNKNOWN : (int)listed->reals.count;
    for (int i = 0; i < count; i++)
        scales[i] = listed->reals.items[i];
    return count;
}

bool rule_resize(const inference *r)
{
    const node *n = r->node;
    shape out = *input_shape(r, 0);
    dim_list axes = attribute_list_of(n, "axes");
    dim_list sizes = node_list(n, 3, NULL);
    double scales[LONGEST_LIST];
    int count = axes.count != 0 ? axes.count : out.rank;
    bool by_size = sizes.count == count &&
                   text_equal(node_string(n, "keep_aspect_ratio_policy", "stretch"), "stretch");
    /* Runtimes differ on whether a crop changes the size. */
    bool by_scale =
        sizes.count == 0 && resize_scales(r, scales) == count &&
        !text_equal(node_string(n, "coordinate_transformation_mode", ""), "tf_crop_and_resize");
    for (int i = 0, axis = 0; i < count; i++) {
        if (!axis_resolve(axes.count != 0 ? axes.items[i].size : i, out.rank, &axis))
            return false;
        if (by_scale)
            out.dims[axis] = scaled(r->symbols, out.dims[axis], scales[i]);
        else
            out.dims[axis] = by_size ? sizes.items[i] : DIM_UNKNOWN;
    }
    return count != COUNT_UNKNOWN && set_shape(r, 0, out);
}

bool rule_grid_sample(const inference *r)
{
    const shape *grid = input_shape(r, 1);
    shape out = {2, {dim_merge(input_dim(r, 0, 0), input_dim(r, 1, 0)), input_dim(r, 0, 1)}};
    shape_append_axes(&out, grid, 1, grid->rank - 1);
    return set_shape(r, 0, out);
}

bool rule_affine_grid(const inference *r)
{
    dim_list list = node_list(r->node, 1, NULL);
    shape size = shape_of_list(&list);
    shape out = {1, {list.items[0]}};
    shape_append_axes(&out, &size, 2, MAX_RANK);
    shape_append(&out, dim_number(size.rank - 2));
    return set_shape(r, 0, out);
}

bool rule_roi_align(const inference *r)
{
    dim height = dim_number(node_int(r->node, "output_height", 1));
    dim width = dim_number(node_int(r->node, "output_width", 1));
    return set_shape(r, 0, (shape){4, {input_dim(r, 1, 0), input_dim(r, 0, 1), height, width}});
}

bool rule_roi_pool(const inference *r)
{
    dim_list size = attribute_list_of(r->node, "pooled_shape");
    shape out = {4, {input_dim(r, 1, 0), input_dim(r, 0, 1), size.items[0], size.items[1]}};
    return set_shape(r, 0, out);
}

bool rule_columns_to_image(const inference *r)
{
    dim_list image_list = node_list(r->node, 1, NULL);
    dim_list block_list = node_list(r->node, 2, NULL);
    shape image = shape_of_list(&image_list);
    shape block = shape_of_list(&block_list);
    dim area = shape_product(r->symbols, &block, 0, block.rank);
    shape out = {2, {input_dim(r, 0, 0), dim_divide(r->symbols, input_dim(r, 0, 1), area)}};
    shape_append_axes(&out, &image, 0, MAX_RANK);
    return set_shape(r, 0, out);
}

static dim frequencies(const inference *r, dim length, bool one_sided)
{
    return one_sided ? dim_plus(r->symbols, dim_floor(r->symbols, length, 2), 1) : length;
}

bool rule_dft(const inference *r)
{
    const node *n = r->node;
    shape out = *input_shape(r, 0);
    dim along = dim_number(r->opset < 20 ? node_int(n, "axis", 1) : -2);
    if (node_input(n, 2))
        along = input_scalar(r, 2);
    bool one_sided = node_int(n, "onesided", 0);
    int axis = 0;
    if (!along.known || (one_sided && node_int(n, "inverse", 0)))
        return set_shape(r, 0, shape_of_rank(out.rank));
    if (!axis_resolve(along.size, out.rank, &axis))
        return false;
    out.dims[axis] =
        frequencies(r, node_input(n, 1) ? input_scalar(r, 1) : out.dims[axis], one_sided);
    out.dims[out.rank - 1] = dim_number(2);
    return set_shape(r, 0, out);
}

bool rule_stft(const inference *r)
{
    symbols *s = r->symbols;
    dim length = node_input(r->node, 3) ? input_scalar(r, 3) : input_dim(r, 2, 0);
    dim moves = dim_divide(s, dim_subtract(s, input_dim(r, 0, 1), length), input_scalar(r, 1));
    dim bins = frequencies(r, length, node_int(r->node, "onesided", 1));
    return set_shape(r, 0,
                     (shape){4, {input_dim(r, 0, 0), dim_plus(s, moves, 1), bins, dim_number(2)}});
}
