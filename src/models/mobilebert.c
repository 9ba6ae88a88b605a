/* MobileBERT: Sun et al. 2020. Each layer narrows its input, works on that, and widens it again. */
#include <inttypes.h>

#include "models/heads.h"

/* Two of its norms are made without the config's epsilon, and get PyTorch's. */
static const float torch_epsilon = 1e-5F;

typedef struct mobilebert {
    transformer t;
    int64_t inner; /* the width inside a layer */
    int64_t feed_forwards;
    bool true_norms, trigrams, bottleneck, narrow_attention, narrow_query_key;
} mobilebert;

static mobilebert read_config(json config)
{
    transformer defaults = transformer_defaults();
    defaults.embedding = 128;
    defaults.hidden = defaults.intermediate = 512;
    defaults.heads = 4;
    defaults.layers = 24;
    defaults.activate = nn_relu;
    mobilebert c = {.t = transformer_read(config, defaults)};
    c.true_norms = config_choice(config, "normalization_type", TEXTS("no_norm", "layer_norm")) == 1;
    c.trigrams = json_as_bool(json_get(config, "trigram_input"), true);
    c.bottleneck = json_as_bool(json_get(config, "use_bottleneck"), true);
    c.narrow_attention = json_as_bool(json_get(config, "use_bottleneck_attention"), false);
    c.narrow_query_key = json_as_bool(json_get(config, "key_query_shared_bottleneck"), true);
    c.feed_forwards = config_size(config, "num_feedforward_networks", 4);
    c.inner = c.bottleneck ? config_size(config, "intra_bottleneck_size", 128) : c.t.hidden;
    transformer_heads(config, "num_attention_heads", c.t.heads, c.inner);
    return c;
}

static input_limits limits(json config)
{
    mobilebert c = read_config(config);
    input_limits found = transformer_limits(&c.t);
    found.reads_padding = c.trigrams;
    return found;
}

/* Unless they are true norms, the modules named LayerNorm only scale and shift. */
static value *norm(builder *b, const mobilebert *c, scope parent, value *x, float epsilon)
{
    if (c->true_norms)
        return nn_layer_norm(b, parent, "LayerNorm", x, epsilon);
    scope module = scope_in(b, parent, "LayerNorm");
    value *scaled = op_mul(b, x, weight(b, module, "weight", EXTENT(nn_width(x))));
    return op_add(b, scaled, weight(b, module, "bias", EXTENT(nn_width(x))));
}

static value *narrow(builder *b, const mobilebert *c, scope layer, const char *name, value *x)
{
    scope module = scope_in(b, layer, "bottleneck.%s", name);
    return norm(b, c, module, nn_linear(b, module, "dense", x, c->inner), c->t.epsilon);
}

/* The module `name`: a linear to the residual's width, the sum, and a norm. */
static value *merge(builder *b, const mobilebert *c, scope parent, const char *name, value *x,
                    value *residual, float epsilon)
{
    scope module = scope_in(b, parent, "%s", name);
    x = nn_linear(b, module, "dense", x, nn_width(residual));
    return norm(b, c, module, op_add(b, x, residual), epsilon);
}

static value *feed_forward(builder *b, const mobilebert *c, scope block, value *x, float epsilon)
{
    value *h = c->t.activate(b, nn_linear(b, block, "intermediate.dense", x, c->t.intermediate));
    return merge(b, c, block, "output", h, x, epsilon);
}

static value *mobile_layer(builder *b, const mobilebert *c, scope layer, value *x)
{
    value *inner = c->bottleneck ? narrow(b, c, layer, "input", x) : x;
    value *for_values = c->narrow_attention ? inner : x;
    value *for_keys = for_values;
    if (c->bottleneck && c->narrow_query_key && !c->narrow_attention)
        for_keys = narrow(b, c, layer, "attention", x);

    scope att = scope_in(b, layer, "attention");
    value *q = nn_linear(b, att, "self.query", for_keys, c->inner);
    value *k = nn_linear(b, att, "self.key", for_keys, c->inner);
    value *v = nn_linear(b, att, "self.value", for_values, c->inner);
    value *h = nn_attention(b, att, q, k, v, c->t.attention);
    h = merge(b, c, att, "output", h, inner, c->t.epsilon);

    for (int64_t i = 0; i + 1 < c->feed_forwards && weights_complete(b); i++)
        h = feed_forward(b, c, scope_in(b, layer, "ffn.%" PRId64, i), h, c->t.epsilon);
    h = feed_forward(b, c, layer, h, torch_epsilon);
    return c->bottleneck ? merge(b, c, layer, "output.bottleneck", h, x, c->t.epsilon) : h;
}

static value *embed(builder *b, const encoder *e, const mobilebert *c)
{
    const transformer *t = &c->t;
    scope emb = scope_in(b, e->body, "embeddings");
    value *x = nn_embedding(b, emb, "word_embeddings", e->ids, t->vocabulary, t->embedding);
    if (c->trigrams) {
        b->model->facts.reads_padding = true;
        value *next = op_shift(b, x, 1);
        value *previous = op_shift(b, x, -1);
        x = op_concat(b, VALUES(next, x, previous), -1);
    }
    if (c->trigrams || t->embedding != t->hidden)
        x = nn_linear(b, emb, "embedding_transformation", x, t->hidden);
    value *positions = op_indices(b, e->ids, 1);
    x = op_add(b, x,
               nn_embedding(b, emb, "position_embeddings", positions, t->positions, t->hidden));
    x = op_add(b, x,
               nn_embedding(b, emb, "token_type_embeddings", e->types, t->token_types, t->hidden));
    return norm(b, c, emb, x, torch_epsilon);
}

static value *encode(builder *b, const encoder *e)
{
    mobilebert c = read_config(e->config);
    c.t.attention = (attention){.heads = c.t.heads, .bias = nn_mask_bias(b, e->mask)};
    value *x = embed(b, e, &c);
    for (int64_t i = 0; i < c.t.layers && weights_complete(b); i++)
        x = mobile_layer(b, &c, scope_in(b, e->body, "encoder.layer.%" PRId64, i), x);
    return x;
}

static value *classify(builder *b, const encoder *e, value *hidden, int64_t labels)
{
    if (json_as_bool(json_get(e->config, "classifier_activation"), true))
        return head_pooled_classifier(b, e, hidden, labels);
    return nn_linear(b, SCOPE_ROOT, "classifier", nn_first_token(b, hidden), labels);
}

/* The narrow embeddings decode the first part of each vector, and a matrix of its own the rest. */
static value *predict_words(builder *b, const encoder *e, value *hidden)
{
    transformer t = read_config(e->config).t;
    int64_t width = t.embedding;
    t.embedding = t.hidden;
    value *x = head_transform(b, &t, bert_words_head, hidden);
    value *parts[2] = {x, NULL};
    if (width < t.hidden)
        op_split(b, x, INTS(width, t.hidden - width), parts);
    x = head_decode(b, e, "embeddings.word_embeddings", bert_words_head, parts[0], t.vocabulary);
    if (parts[1]) {
        scope rest = scope_in(b, SCOPE_ROOT, "cls.predictions.dense");
        value *matrix = weight(b, rest, "weight", EXTENT(t.hidden - width, t.vocabulary));
        x = op_add(b, x, op_matmul(b, parts[1], matrix));
    }
    return op_add(b, x, head_decoder_bias(b, bert_words_head, t.vocabulary));
}

const family family_mobilebert = {
    .model_type = "mobilebert",
    .class_prefix = "MobileBert",
    .prefix = "mobilebert",
    .limits = limits,
    .encode = encode,
    .classify = classify,
    .predict_words = predict_words,
    .words_head = "cls.predictions.*",
    .spare_in_body =
        TEXTS("pooler.*", "embeddings.embedding_transformation.*", "*.bottleneck.attention.*"),
    .heads = TEXTS("cls.*"),
};
