/* DINOv2: Oquab et al. 2024. It takes pictures of any size. */
#include <inttypes.h>

#include "models/patch_encoder.h"
#include "tensor/folds.h"
#include "tensor/recipes.h"

typedef struct dinov2 {
    patch_encoder body;
    int64_t intermediate;
    bool gated; /* SwiGLU */
} dinov2;

static int64_t read_intermediate(json config, int64_t hidden, bool gated)
{
    json ratio = json_get(config, "mlp_ratio");
    double wide = (double)hidden * json_as_number(ratio, 4);
    if (!(wide >= 2 && wide <= INT32_MAX)) {
        json_complain(config, ERROR_INPUT, "gives an mlp_ratio that leads to no possible size");
        return 1;
    }
    /* Two thirds keep the number of weights, and are rounded up to a multiple of 8. */
    return gated ? ((int64_t)wide * 2 / 3 + 7) / 8 * 8 : (int64_t)wide;
}

static dinov2 read_config(json config)
{
    dinov2 d = {.body = patch_encoder_read(config, 14, 1e-6)};
    if (d.body.grid.height != d.body.grid.width || d.body.patch.height != d.body.patch.width)
        json_complain(config, ERROR_UNSUPPORTED,
                      "gives an image_size or patch_size that is not square, which is not "
                      "supported");
    d.gated = json_as_bool(json_get(config, "use_swiglu_ffn"), false);
    d.intermediate = read_intermediate(config, d.body.hidden, d.gated);
    return d;
}

static input_limits limits(json config)
{
    return (input_limits){.channels = read_config(config).body.channels};
}

/* As PyTorch's bicubic interpolation, whose coefficient and coordinates are ONNX's defaults. */
static value *resize_like(builder *b, value *grid, value *patches, int64_t channels)
{
    value *sides = op_slice(b, op_unary(b, "Shape", patches), 0, 2, 4);
    value *size = op_concat(b, VALUES(build_ints(b, INTS(1, channels)), sides), 0);
    return build_op(b, "Resize", VALUES(grid, NULL, NULL, size),
                    ATTRIBUTES({"mode", ATTRIBUTE_STRING, .string = "cubic"}));
}

/* The table holds the class token's row, then a grid that is stretched over the picture. */
static value *positions_for(builder *b, const encoder *e, const patch_encoder *p, value *patches)
{
    const value *stored = patch_encoder_positions(b, e, p);
    if (failed(b->err))
        return &b->poison;
    arena *memory = b->model->memory;
    int64_t cells = p->grid.height * p->grid.width;
    const tensor *table =
        tensor_reshape(memory, stored->constant, EXTENT(1 + cells, p->hidden), b->err);
    const tensor *first = table ? tensor_cut(memory, table, 0, 0, 1, b->err) : NULL;
    const tensor *rest = table ? tensor_cut(memory, table, 0, 1, cells, b->err) : NULL;
    const tensor *planes = tensor_transpose(memory, rest, b->err);
    if (!first || !planes)
        return &b->poison;
    first = tensor_reshape(memory, first, EXTENT(1, 1, p->hidden), b->err);
    planes =
        tensor_reshape(memory, planes, EXTENT(1, p->hidden, p->grid.height, p->grid.width), b->err);
    value *token = build_constant(b, build_text(b, "%s.token", stored->name), first);
    value *grid = build_constant(b, build_text(b, "%s.grid", stored->name), planes);
    value *stretched = nn_grid_to_sequence(b, resize_like(b, grid, patches, p->hidden));
    return op_concat(b, VALUES(token, stretched), 1);
}

static value *feed_forward(builder *b, scope layer, const dinov2 *d, value *x)
{
    if (!d->gated) {
        x = d->body.activate(b, nn_linear(b, layer, "mlp.fc1", x, d->intermediate));
        return nn_linear(b, layer, "mlp.fc2", x, d->body.hidden);
    }
    value *halves[2];
    x = nn_linear(b, layer, "mlp.weights_in", x, 2 * d->intermediate);
    op_split(b, x, INTS(d->intermediate, d->intermediate), halves);
    x = op_mul(b, nn_silu(b, halves[0]), halves[1]);
    return nn_linear(b, layer, "mlp.weights_out", x, d->body.hidden);
}

/* Layer scale: Touvron et al. 2021. Its factors can be so small that, folded into the weights
 * before them, they would vanish in float16. */
static value *add_scaled(builder *b, scope layer, const char *name, value *branch, value *x)
{
    value *factors = weight(b, scope_in(b, layer, "%s", name), "lambda1", EXTENT(nn_width(x)));
    return op_add(b, op_mul(b, branch, factors), x);
}

static value *dinov2_layer(builder *b, scope layer, const dinov2 *d, value *x)
{
    value *h = nn_layer_norm(b, layer, "norm1", x, d->body.epsilon);
    x = add_scaled(b, layer, "layer_scale1", patch_encoder_attend(b, layer, &d->body, h), x);
    h = nn_layer_norm(b, layer, "norm2", x, d->body.epsilon);
    return add_scaled(b, layer, "layer_scale2", feed_forward(b, layer, d, h), x);
}

static value *encode(builder *b, const encoder *e)
{
    dinov2 d = read_config(e->config);
    value *patches = patch_encoder_project(b, e, &d.body);
    value *x = patch_encoder_tokens(b, e, &d.body, patches);
    x = op_add(b, x, positions_for(b, e, &d.body, patches));
    x = op_assume(b, x, 1, dim_symbol("sequence_length"));
    for (int64_t i = 0; i < d.body.layers && weights_complete(b); i++)
        x = dinov2_layer(b, scope_in(b, e->body, "encoder.layer.%" PRId64, i), &d, x);
    return nn_layer_norm(b, e->body, "layernorm", x, d.body.epsilon);
}

static value *pool(builder *b, const encoder *e, value *hidden)
{
    (void)e;
    return nn_first_token(b, hidden);
}

/* The class token beside the mean of the patches. */
static value *classify(builder *b, const encoder *e, value *hidden, int64_t labels)
{
    scope_in(b, SCOPE_ROOT, "classifier");
    value *token = pool(b, e, hidden);
    value *mean = op_reduce(b, "ReduceMean", op_slice(b, hidden, 1, 1, INT64_MAX), 1);
    value *both = op_concat(b, VALUES(token, op_squeeze(b, mean, 1)), 1);
    return nn_linear(b, SCOPE_ROOT, "classifier", both, labels);
}

const family family_dinov2 = {
    .model_type = "dinov2",
    .modality = MODALITY_IMAGE,
    .class_prefix = "Dinov2",
    .prefix = "dinov2",
    .limits = limits,
    .encode = encode,
    .pool = pool,
    .classify = classify,
    .spare_in_body = TEXTS("embeddings.mask_token"),
};
