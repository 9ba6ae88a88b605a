/* ModernBERT: Warner et al. 2024. Pre-norm, rotary positions, a gated feed-forward block, and
 * attention that is local in most layers. */
#include <inttypes.h>

#include "models/heads.h"
#include "nn/pooling.h"

typedef struct modernbert {
    transformer t;
    int64_t global_every, window;
    json layer_types; /* Transformers 5 lists them instead */
    double global_base, local_base;
    bool norm_bias, attention_bias, mlp_bias, classifier_bias, mean_pooling;
    activation *head_activation;
} modernbert;

static double rotary_base(json config, const char *layer_type, const char *old_key, double fallback)
{
    json parameters = json_get(json_get(config, "rope_parameters"), layer_type);
    config_require_string(parameters, "rope_type", "default");
    json entry =
        json_present(parameters) ? json_get(parameters, "rope_theta") : json_get(config, old_key);
    double base = json_as_number(entry, fallback);
    if (!(base >= 1 && base < 1e30))
        json_complain(entry, ERROR_INPUT, "is not a possible base for rotary positions");
    return base;
}

static bool is_local(const modernbert *c, int64_t layer)
{
    if (!json_present(c->layer_types))
        return layer % c->global_every != 0;
    const char *type = json_as_string(json_at(c->layer_types, (size_t)layer), "missing");
    if (!text_in(type, TEXTS("full_attention", "sliding_attention")))
        json_complain(c->layer_types, ERROR_UNSUPPORTED, "has a layer whose type is %s", type);
    return text_equal(type, "sliding_attention");
}

static void read_attention(json config, modernbert *c)
{
    c->global_every = config_size(config, "global_attn_every_n_layers", 3);
    c->layer_types = json_get(config, "layer_types");
    c->window = config_size(config, "local_attention", 128);
    c->global_base = rotary_base(config, "full_attention", "global_rope_theta", 160000);
    /* An explicit null means the global base. */
    c->local_base = rotary_base(config, "sliding_attention", "local_rope_theta",
                                json_has(config, "local_rope_theta") ? c->global_base : 10000);
    config_require_empty(config, "rope_scaling");
    if (json_has(json_get(config, "rope_parameters"), "rope_theta"))
        json_complain(config, ERROR_UNSUPPORTED, "has rope_parameters that name no type of layer");
    if (c->t.hidden / c->t.heads % 2 != 0)
        json_complain(config, ERROR_INPUT, "gives heads of an odd width, which cannot be rotated");
}

static modernbert read_config(json config)
{
    modernbert c = {0};
    transformer *t = &c.t;
    t->vocabulary = config_size(config, "vocab_size", 50368);
    t->positions = config_size(config, "max_position_embeddings", 8192);
    t->hidden = config_size(config, "hidden_size", 768);
    t->heads = transformer_heads(config, "num_attention_heads", 12, t->hidden);
    t->layers = config_layers(config, "num_hidden_layers", 22);
    t->intermediate = config_size(config, "intermediate_size", 1152);
    t->epsilon = config_epsilon(config, "norm_eps", 1e-5);
    t->activate = nn_activation_named(json_get(config, "hidden_activation"), nn_gelu);
    c.head_activation = nn_activation_named(json_get(config, "classifier_activation"), nn_gelu);
    c.norm_bias = json_as_bool(json_get(config, "norm_bias"), false);
    c.attention_bias = json_as_bool(json_get(config, "attention_bias"), false);
    c.mlp_bias = json_as_bool(json_get(config, "mlp_bias"), false);
    c.classifier_bias = json_as_bool(json_get(config, "classifier_bias"), false);
    c.mean_pooling = config_choice(config, "classifier_pooling", TEXTS("cls", "mean")) == 1;
    read_attention(config, &c);
    return c;
}

static input_limits limits(json config)
{
    modernbert c = read_config(config);
    return (input_limits){
        .vocabulary = c.t.vocabulary, .length = c.t.positions, .takes_more = true};
}

static value *norm(builder *b, const modernbert *c, scope parent, const char *name, value *x)
{
    return nn_layer_norm_maybe_bias(b, parent, name, x, c->t.epsilon, c->norm_bias);
}

static value *attend(builder *b, const modernbert *c, scope layer, value *x, attention options)
{
    int64_t width = c->t.hidden;
    scope att = scope_in(b, layer, "attn");
    value *qkv[3];
    value *all = nn_linear_maybe_bias(b, att, "Wqkv", x, 3 * width, c->attention_bias);
    op_split(b, all, INTS(width, width, width), qkv);
    x = nn_attention(b, att, qkv[0], qkv[1], qkv[2], options);
    return nn_linear_maybe_bias(b, att, "Wo", x, width, c->attention_bias);
}

static value *feed_forward(builder *b, const modernbert *c, scope layer, value *x)
{
    int64_t width = c->t.intermediate;
    value *halves[2];
    x = nn_linear_maybe_bias(b, layer, "mlp.Wi", x, 2 * width, c->mlp_bias);
    op_split(b, x, INTS(width, width), halves);
    x = op_mul(b, c->t.activate(b, halves[0]), halves[1]);
    return nn_linear_maybe_bias(b, layer, "mlp.Wo", x, c->t.hidden, c->mlp_bias);
}

static value *encode(builder *b, const encoder *e)
{
    modernbert c = read_config(e->config);
    scope emb = scope_in(b, e->body, "embeddings");
    value *x = nn_embedding(b, emb, "tok_embeddings", e->ids, c.t.vocabulary, c.t.hidden);
    x = norm(b, &c, emb, "norm", x);

    b->module = e->body.path;
    attention global = {.heads = c.t.heads, .bias = nn_mask_bias(b, e->mask)};
    attention local = {.heads = c.t.heads,
                       .bias = nn_window_bias(b, global.bias, e->mask, c.window / 2)};
    global.rotary = nn_rotary(b, e->ids, c.t.hidden / c.t.heads, c.global_base);
    local.rotary = nn_rotary(b, e->ids, c.t.hidden / c.t.heads, c.local_base);

    for (int64_t i = 0; i < c.t.layers && weights_complete(b); i++) {
        scope layer = scope_in(b, e->body, "layers.%" PRId64, i);
        value *h = i == 0 ? x : norm(b, &c, layer, "attn_norm", x);
        x = op_add(b, attend(b, &c, layer, h, is_local(&c, i) ? local : global), x);
        h = norm(b, &c, layer, "mlp_norm", x);
        x = op_add(b, feed_forward(b, &c, layer, h), x);
    }
    return norm(b, &c, e->body, "final_norm", x);
}

/* Every task starts with this. */
static value *shared_head(builder *b, const encoder *e, value *x)
{
    modernbert c = read_config(e->config);
    x = nn_linear_maybe_bias(b, SCOPE_ROOT, "head.dense", x, c.t.hidden, c.classifier_bias);
    return norm(b, &c, SCOPE_ROOT, "head.norm", c.head_activation(b, x));
}

static value *tag(builder *b, const encoder *e, value *hidden, int64_t labels)
{
    return nn_linear(b, SCOPE_ROOT, "classifier", shared_head(b, e, hidden), labels);
}

static value *classify(builder *b, const encoder *e, value *hidden, int64_t labels)
{
    bool mean = read_config(e->config).mean_pooling;
    return tag(b, e, mean ? nn_pool_mean(b, hidden, e->mask) : nn_first_token(b, hidden), labels);
}

/* Unlike the classifier, this takes the first real token. */
static value *score_choice(builder *b, const encoder *e, value *hidden)
{
    pooling *pool = read_config(e->config).mean_pooling ? nn_pool_mean : nn_pool_first;
    return tag(b, e, pool(b, hidden, e->mask), 1);
}

static value *predict_words(builder *b, const encoder *e, value *hidden)
{
    int64_t vocabulary = read_config(e->config).t.vocabulary;
    words_head names = {.head = "", .decoder = "decoder"};
    value *x = shared_head(b, e, hidden);
    x = head_decode(b, e, "embeddings.tok_embeddings", names, x, vocabulary);
    if (!json_as_bool(json_get(e->config, "decoder_bias"), true))
        return x;
    return op_add(b, x, head_decoder_bias(b, names, vocabulary));
}

const family family_modernbert = {
    .model_type = "modernbert",
    .class_prefix = "ModernBert",
    .prefix = "model",
    .limits = limits,
    .encode = encode,
    .classify = classify,
    .score_choice = score_choice,
    .tag = tag,
    .predict_words = predict_words,
    .words_head = "head.*",
    .heads = TEXTS("head.*", "decoder.*"),
};
