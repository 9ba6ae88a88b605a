/* ViT: Dosovitskiy et al. 2021. It takes pictures of one size. */
#include <inttypes.h>

#include "models/patch_encoder.h"

typedef struct vit {
    patch_encoder body;
    int64_t intermediate, pooled;
    activation *activate_pooled;
} vit;

static vit read_config(json config)
{
    vit v = {.body = patch_encoder_read(config, 16, 1e-12)};
    v.intermediate = config_size(config, "intermediate_size", 3072);
    int64_t pooled = config_size_or_none(config, "pooler_output_size");
    v.pooled = pooled > 0 ? pooled : v.body.hidden;
    v.activate_pooled = nn_activation_named(json_get(config, "pooler_act"), nn_tanh);
    return v;
}

static input_limits limits(json config)
{
    patch_encoder p = read_config(config).body;
    return (input_limits){.channels = p.channels, .height = p.image.height, .width = p.image.width};
}

/* Pre-norm encoder layer: equations 2 and 3. */
static value *vit_layer(builder *b, scope layer, const vit *v, value *x)
{
    const patch_encoder *p = &v->body;
    value *h = nn_layer_norm(b, layer, "layernorm_before", x, p->epsilon);
    x = op_add(b, patch_encoder_attend(b, layer, p, h), x);

    h = nn_layer_norm(b, layer, "layernorm_after", x, p->epsilon);
    h = p->activate(b, nn_linear(b, layer, "intermediate.dense", h, v->intermediate));
    return op_add(b, nn_linear(b, layer, "output.dense", h, p->hidden), x);
}

static value *encode(builder *b, const encoder *e)
{
    vit v = read_config(e->config);
    value *x = patch_encoder_tokens(b, e, &v.body, patch_encoder_project(b, e, &v.body));
    x = op_add(b, x, patch_encoder_positions(b, e, &v.body));
    for (int64_t i = 0; i < v.body.layers && weights_complete(b); i++)
        x = vit_layer(b, scope_in(b, e->body, "encoder.layer.%" PRId64, i), &v, x);
    return nn_layer_norm(b, e->body, "layernorm", x, v.body.epsilon);
}

/* A classifier's checkpoint has no pooler. */
static value *pool(builder *b, const encoder *e, value *hidden)
{
    scope pooler = scope_in(b, e->body, "pooler");
    if (!weight_exists(b, pooler, "dense.weight"))
        return NULL;
    vit v = read_config(e->config);
    return v.activate_pooled(b, nn_linear(b, pooler, "dense", nn_first_token(b, hidden), v.pooled));
}

static value *classify(builder *b, const encoder *e, value *hidden, int64_t labels)
{
    (void)e;
    return nn_linear(b, SCOPE_ROOT, "classifier", nn_first_token(b, hidden), labels);
}

const family family_vit = {
    .model_type = "vit",
    .modality = MODALITY_IMAGE,
    .class_prefix = "ViT",
    .prefix = "vit",
    .limits = limits,
    .encode = encode,
    .pool = pool,
    .classify = classify,
    .spare_in_body = TEXTS("pooler.*", "embeddings.mask_token"),
};
