#include "models/patch_encoder.h"

/* One number for a square, or a height and a width. */
static area read_area(json config, const char *key, int64_t fallback)
{
    json pair = json_get(config, key);
    if (json_kind_of(pair) != JSON_ARRAY) {
        int64_t side = config_size(config, key, fallback);
        return (area){side, side};
    }
    int64_t height = json_count(pair) == 2 ? json_as_int(json_at(pair, 0), 0) : 0;
    int64_t width = json_count(pair) == 2 ? json_as_int(json_at(pair, 1), 0) : 0;
    if (height >= 1 && height <= INT32_MAX && width >= 1 && width <= INT32_MAX)
        return (area){height, width};
    json_complain(pair, ERROR_INPUT, "should be one size, or a height and a width");
    return (area){1, 1};
}

patch_encoder patch_encoder_read(json config, int64_t patch_size, double epsilon)
{
    patch_encoder p = {0};
    p.channels = config_size(config, "num_channels", 3);
    p.hidden = config_size(config, "hidden_size", 768);
    p.heads = transformer_heads(config, "num_attention_heads", 12, p.hidden);
    p.layers = config_layers(config, "num_hidden_layers", 12);
    p.image = read_area(config, "image_size", 224);
    p.patch = read_area(config, "patch_size", patch_size);
    p.grid = (area){p.image.height / p.patch.height, p.image.width / p.patch.width};
    if (p.grid.height == 0 || p.grid.width == 0)
        json_complain(config, ERROR_INPUT, "gives a patch_size that is larger than its image_size");
    p.qkv_bias = json_as_bool(json_get(config, "qkv_bias"), true);
    p.epsilon = config_epsilon(config, "layer_norm_eps", epsilon);
    p.activate = nn_activation_named(json_get(config, "hidden_act"), nn_gelu);
    return p;
}

value *patch_encoder_project(builder *b, const encoder *e, const patch_encoder *p)
{
    scope projection = scope_in(b, e->body, "embeddings.patch_embeddings.projection");
    return nn_patches(b, projection, e->values, p->hidden, p->patch);
}

value *patch_encoder_tokens(builder *b, const encoder *e, const patch_encoder *p, value *patches)
{
    scope embeddings = scope_in(b, e->body, "embeddings");
    value *token = weight(b, embeddings, "cls_token", EXTENT(1, 1, p->hidden));
    value *batch = op_slice(b, op_unary(b, "Shape", e->values), 0, 0, 1);
    value *size = op_concat(b, VALUES(batch, build_ints(b, INTS(1, p->hidden))), 0);
    value *tokens = op_binary(b, "Expand", token, size);
    return op_concat(b, VALUES(tokens, nn_grid_to_sequence(b, patches)), 1);
}

value *patch_encoder_positions(builder *b, const encoder *e, const patch_encoder *p)
{
    return weight(b, scope_in(b, e->body, "embeddings"), "position_embeddings",
                  EXTENT(1, 1 + p->grid.height * p->grid.width, p->hidden));
}

value *patch_encoder_attend(builder *b, scope layer, const patch_encoder *p, value *x)
{
    scope att = scope_in(b, layer, "attention");
    value *q = nn_linear_maybe_bias(b, att, "attention.query", x, p->hidden, p->qkv_bias);
    value *k = nn_linear_maybe_bias(b, att, "attention.key", x, p->hidden, p->qkv_bias);
    value *v = nn_linear_maybe_bias(b, att, "attention.value", x, p->hidden, p->qkv_bias);
    value *h = nn_attention(b, att, q, k, v, (attention){.heads = p->heads});
    return nn_linear(b, att, "output.dense", h, p->hidden);
}
