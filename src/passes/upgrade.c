/* Most new versions of an operator only take more types, or add an attribute whose default is what
 * the operator did before. The table at the end lists all the others. */
#include "passes/upgrade.h"

#include <inttypes.h>

#include "base/text.h"
#include "passes/upgrade_edit.h"

/* Of an operator that gives the type it takes. */
static dtype element_type(const node *n)
{
    dtype type = n->inputs[0].value->type;
    return type == DTYPE_UNKNOWN && n->outputs[0] ? n->outputs[0]->type : type;
}

static void ints_to_input(const upgrading *u, const char *name, size_t index)
{
    const attribute *a = node_attribute(u->node, name, ATTRIBUTE_INTS);
    if (a)
        upgrade_set_input(u, index, upgrade_ints(u, a->integers));
    upgrade_drop(u, name);
}

/* An empty list meant the same as none. */
static void optional_ints_to_input(const upgrading *u, const char *name)
{
    const attribute *a = node_attribute(u->node, name, ATTRIBUTE_INTS);
    if (a && a->integers.count == 0)
        upgrade_drop(u, name);
    else
        ints_to_input(u, name, 1);
}

static void float_to_input(const upgrading *u, const char *name, size_t index, dtype type)
{
    const attribute *a = node_attribute(u->node, name, ATTRIBUTE_FLOAT);
    if (!a)
        return;
    if (type == DTYPE_UNKNOWN)
        upgrade_refuse(u, "has an input of unknown type");
    value *number = upgrade_constant(u, DTYPE_FLOAT32, (extent){0}, &a->real);
    if (type != DTYPE_FLOAT32)
        number =
            upgrade_add(u, "Cast", type, VALUES(number), ATTRIBUTES(INT_ATTRIBUTE("to", type)));
    upgrade_set_input(u, index, number);
    upgrade_drop(u, name);
}

static void axes_input(const upgrading *u)
{
    optional_ints_to_input(u, "axes");
}

static void unsqueeze_input(const upgrading *u)
{
    ints_to_input(u, "axes", 1);
}

static void split_input(const upgrading *u)
{
    optional_ints_to_input(u, "split");
}

static void split_count(const upgrading *u)
{
    if (!node_input(u->node, 1))
        upgrade_set(u, INT_ATTRIBUTE("num_outputs", (int64_t)u->node->output_count));
}

static void slice_inputs(const upgrading *u)
{
    ints_to_input(u, "starts", 1);
    ints_to_input(u, "ends", 2);
    ints_to_input(u, "axes", 3);
}

static void top_k_input(const upgrading *u)
{
    upgrade_set_input(u, 1, upgrade_ints(u, INTS(node_int(u->node, "k", 0))));
    upgrade_drop(u, "k");
}

static void clip_inputs(const upgrading *u)
{
    float_to_input(u, "min", 1, element_type(u->node));
    float_to_input(u, "max", 2, element_type(u->node));
}

static void pad_inputs(const upgrading *u)
{
    ints_to_input(u, "pads", 1);
    if (node_float(u->node, "value", 0) != 0)
        float_to_input(u, "value", 2, element_type(u->node));
    upgrade_drop(u, "value");
}

/* The default became -2. */
static void dft_input(const upgrading *u)
{
    int64_t axis = node_int(u->node, "axis", 1);
    upgrade_set_input(u, 2, upgrade_constant(u, DTYPE_INT64, (extent){0}, &axis));
    upgrade_drop(u, "axis");
}

/* The mask changed its type, and then what it holds outside training. */
static void dropout_mask(const upgrading *u)
{
    node *n = u->node;
    if (n->output_count > 1 && n->outputs[1] && n->outputs[1]->uses)
        upgrade_refuse(u, "has its mask read");
    else
        n->output_count = 1;
}

static void dropout_input(const upgrading *u)
{
    dropout_mask(u);
    float_to_input(u, "ratio", 1, DTYPE_FLOAT32);
}

static void batch_norm_spatial(const upgrading *u)
{
    if (node_int(u->node, "spatial", 1) != 1)
        upgrade_refuse(u, "has statistics for each position");
    upgrade_drop(u, "spatial");
}

/* More outputs used to be how training was asked for. */
static void batch_norm_outputs(const upgrading *u)
{
    for (size_t i = 1; i < u->node->output_count; i++) {
        if (u->node->outputs[i])
            upgrade_refuse(u, "is in training mode");
    }
    if (!failed(u->err))
        u->node->output_count = 1;
}

static bool ends_in_ones(const shape *s, int64_t after_axis)
{
    int axis = 0;
    if (!axis_resolve(after_axis, s->rank, &axis))
        return false;
    for (int i = axis + 1; i < s->rank; i++) {
        if (!dim_is(s->dims[i], 1))
            return false;
    }
    return true;
}

/* It used to work on all the axes from `axis` on, as one. */
static void softmax_flattening(const upgrading *u)
{
    node *n = u->node;
    value *x = node_input(n, 0);
    int64_t axis = node_int(n, "axis", 1);
    if (axis == -1 || ends_in_ones(&x->shape, axis)) {
        upgrade_set(u, INT_ATTRIBUTE("axis", axis));
        return;
    }
    value *dims = upgrade_add(u, "Shape", DTYPE_INT64, VALUES(x), NO_ATTRIBUTES);
    value *rows =
        upgrade_add(u, "Flatten", x->type, VALUES(x), ATTRIBUTES(INT_ATTRIBUTE("axis", axis)));
    rows = upgrade_add(u, n->op, x->type, VALUES(rows), ATTRIBUTES(INT_ATTRIBUTE("axis", -1)));
    if (!rows)
        return;
    /* The node that has the output becomes the last of the four. */
    rows->producer->name = n->name;
    n->name = NULL;
    n->op = "Reshape";
    upgrade_set_input(u, 0, rows);
    upgrade_set_input(u, 1, dims);
    upgrade_drop(u, "axis");
    if (u->to >= 14)
        upgrade_set(u, INT_ATTRIBUTE("allowzero", 1));
}

static void upsample_input(const upgrading *u)
{
    const attribute *a = node_attribute(u->node, "scales", ATTRIBUTE_FLOATS);
    if (a)
        upgrade_set_input(
            u, 1,
            upgrade_constant(u, DTYPE_FLOAT32, EXTENT((int64_t)a->reals.count), a->reals.items));
    upgrade_drop(u, "scales");
}

/* Its scales are never below 1, which settles what resize_rounding would have to find out. */
static void upsample_to_resize(const upgrading *u)
{
    u->node->op = "Resize";
    if (u->to >= 11)
        upgrade_set_string(u, "nearest_mode", "floor");
}

typedef struct scaling {
    bool may_grow, may_shrink;
} scaling;

static scaling scaling_of(const value *scales)
{
    const tensor *t = scales->constant;
    if (!t || !t->bytes || t->type != DTYPE_FLOAT32)
        return (scaling){true, true};
    scaling found = {0};
    for (size_t i = 0; i < tensor_count(t); i++) {
        found.may_grow |= ((const float *)t->bytes)[i] > 1;
        found.may_shrink |= ((const float *)t->bytes)[i] < 1;
    }
    return found;
}

/* The nearest neighbour used to be the one above on axes that shrink, and the one below on the
 * others. A node now has one rule for all, so where both may occur a second node does the
 * shrinking. */
static void resize_rounding(const upgrading *u, value *roi, value *scales)
{
    scaling found = scaling_of(scales);
    upgrade_set_string(u, "nearest_mode", found.may_grow ? "floor" : "ceil");
    if (!found.may_grow || !found.may_shrink)
        return;
    value *x = node_input(u->node, 0);
    value *one = upgrade_constant(u, DTYPE_FLOAT32, (extent){0}, &(float){1});
    value *down = upgrade_add(u, "Min", DTYPE_FLOAT32, VALUES(scales, one), NO_ATTRIBUTES);
    value *up = upgrade_add(u, "Max", DTYPE_FLOAT32, VALUES(scales, one), NO_ATTRIBUTES);
    attribute_list rules =
        ATTRIBUTES({"coordinate_transformation_mode", ATTRIBUTE_STRING, .string = "asymmetric"},
                   {"nearest_mode", ATTRIBUTE_STRING, .string = "ceil"});
    upgrade_set_input(u, 0, upgrade_add(u, "Resize", x->type, VALUES(x, roi, down), rules));
    upgrade_set_input(u, 2, up);
}

static void resize_modes(const upgrading *u)
{
    value *scales = node_input(u->node, 1);
    if (!scales) {
        upgrade_refuse(u, "has no scales");
        return;
    }
    /* The region is not used, but until opset 13 it cannot be left out. */
    value *roi = u->to < 13 ? upgrade_constant(u, DTYPE_FLOAT32, EXTENT(0), "") : NULL;
    upgrade_set_input(u, 1, roi);
    upgrade_set_input(u, 2, scales);
    upgrade_set_string(u, "coordinate_transformation_mode", "asymmetric");
    if (text_equal(node_string(u->node, "mode", "nearest"), "nearest") &&
        !node_string(u->node, "nearest_mode", NULL))
        resize_rounding(u, roi, scales);
}

/* Empty scales used to stand for none. */
static void resize_sizes(const upgrading *u)
{
    if (text_equal(node_string(u->node, "coordinate_transformation_mode", ""),
                   "tf_half_pixel_for_nn"))
        upgrade_refuse(u, "uses tf_half_pixel_for_nn, which opset 13 dropped");
    const value *sizes = node_input(u->node, 3);
    if (sizes && !dim_is(shape_from_end(&sizes->shape, -1), 0))
        upgrade_set_input(u, 2, NULL);
}

static void scatter_name(const upgrading *u)
{
    u->node->op = "ScatterElements";
}

static void roi_align_origin(const upgrading *u)
{
    upgrade_set_string(u, "coordinate_transformation_mode", "output_half_pixel");
}

static void grid_sample_modes(const upgrading *u)
{
    const char *mode = node_string(u->node, "mode", NULL);
    if (text_in(mode, TEXTS("bilinear", "bicubic")))
        upgrade_set_string(u, "mode", mode + strlen("bi"));
}

/* Scales and biases were for each group, and are now for each channel. */
static void group_norm_channels(const upgrading *u)
{
    node *n = u->node;
    value *channels = upgrade_add(u, "Shape", DTYPE_INT64, VALUES(node_input(n, 0)),
                                  ATTRIBUTES(INT_ATTRIBUTE("start", 1), INT_ATTRIBUTE("end", 2)));
    value *groups = upgrade_ints(u, INTS(node_int(n, "num_groups", 1)));
    value *width = upgrade_add(u, "Div", DTYPE_INT64, VALUES(channels, groups), NO_ATTRIBUTES);
    value *column = upgrade_ints(u, INTS(-1, 1));
    value *flat = upgrade_ints(u, INTS(-1));
    dtype type = element_type(n);
    for (size_t i = 1; i < n->input_count; i++) {
        value *v = upgrade_add(u, "Reshape", type, VALUES(node_input(n, i), column), NO_ATTRIBUTES);
        v = upgrade_add(u, "Expand", type, VALUES(v, width), NO_ATTRIBUTES);
        upgrade_set_input(u, i, upgrade_add(u, "Reshape", type, VALUES(v, flat), NO_ATTRIBUTES));
    }
    if (type == DTYPE_FLOAT64)
        upgrade_set(u, INT_ATTRIBUTE("stash_type", type));
}

static void erf_types(const upgrading *u)
{
    dtype type = element_type(u->node);
    if (type != DTYPE_UNKNOWN && type != DTYPE_FLOAT16 && type != DTYPE_FLOAT32 &&
        type != DTYPE_FLOAT64)
        upgrade_refuse(u, "works on integers");
}

static void scan_batches(const upgrading *u)
{
    upgrade_refuse(u, "has a batch axis, which opset 9 dropped");
}

static void experimental(const upgrading *u)
{
    upgrade_refuse(u, "is an experimental operator, which was withdrawn");
}

/* In the order of the opsets, so that a node goes through one change after the other. */
static const struct change {
    int64_t opset;
    const char *const *ops;
    void (*apply)(const upgrading *u);
} changes[] = {
    {9, TEXTS("BatchNormalization"), batch_norm_spatial},
    {9, TEXTS("MeanVarianceNormalization"), experimental},
    {9, TEXTS("Scan"), scan_batches},
    {9, TEXTS("Upsample"), upsample_input},
    {10,
     TEXTS("Affine", "ConstantFill", "Crop", "DynamicSlice", "GivenTensorFill", "GRUUnit",
           "ImageScaler", "ParametricSoftplus", "Scale", "ScaledTanh"),
     experimental},
    {10, TEXTS("Dropout"), dropout_mask},
    {10, TEXTS("Slice"), slice_inputs},
    {10, TEXTS("TopK"), top_k_input},
    {10, TEXTS("Upsample"), upsample_to_resize},
    {11, TEXTS("Clip"), clip_inputs},
    {11, TEXTS("Pad"), pad_inputs},
    {11, TEXTS("Resize"), resize_modes},
    {11, TEXTS("Scatter"), scatter_name},
    {12, TEXTS("Dropout"), dropout_input},
    {13, TEXTS("Erf"), erf_types},
    {13, TEXTS("Hardmax", "LogSoftmax", "Softmax"), softmax_flattening},
    {13, TEXTS("ReduceSum", "Squeeze"), axes_input},
    {13, TEXTS("Resize"), resize_sizes},
    {13, TEXTS("Split"), split_input},
    {13, TEXTS("Unsqueeze"), unsqueeze_input},
    {14, TEXTS("BatchNormalization"), batch_norm_outputs},
    {16, TEXTS("RoiAlign"), roi_align_origin},
    {18,
     TEXTS("ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceLogSumExp", "ReduceMax", "ReduceMean",
           "ReduceMin", "ReduceProd", "ReduceSumSquare"),
     axes_input},
    {18, TEXTS("Split"), split_count},
    {20, TEXTS("DFT"), dft_input},
    {20, TEXTS("GridSample"), grid_sample_modes},
    {21, TEXTS("GroupNormalization"), group_norm_channels},
};

static void upgrade_node(const upgrading *u)
{
    const node *n = u->node;
    for (size_t i = 0; i < COUNT_OF(changes) && !failed(u->err); i++) {
        const struct change *c = &changes[i];
        if (c->opset <= u->from || c->opset > u->to || !text_in(n->op, c->ops))
            continue;
        if (c->apply == scan_batches || (node_input(n, 0) && n->output_count > 0))
            c->apply(u);
        else
            upgrade_refuse(u, "lacks its input or output");
    }
}

/* What a change adds comes before the node, and is of the new opset already. */
static bool upgrade_graph(graph *g, void *context)
{
    upgrading *u = context;
    for (u->node = g->first; u->node && !failed(u->err); u->node = u->node->next) {
        if (!u->node->domain[0])
            upgrade_node(u);
    }
    return !failed(u->err);
}

bool model_upgrade(model *m, int64_t opset, error *err)
{
    if (opset <= m->opset)
        return true;
    /* A model that imports no standard opset has no standard operators. */
    if ((m->opset > 0 && m->opset < OLDEST_UPGRADED_OPSET) || opset > NEWEST_UPGRADED_OPSET)
        return fail(err, ERROR_UNSUPPORTED,
                    "cannot raise the opset from %" PRId64 " to %" PRId64
                    ": only opsets %d to %d are known\nExport the model again at that opset.",
                    m->opset, opset, OLDEST_UPGRADED_OPSET, NEWEST_UPGRADED_OPSET);
    if (!graph_visit(m->graph, upgrade_graph, &(upgrading){NULL, m->opset, opset, err}))
        return false;
    m->opset = opset;
    return true;
}
