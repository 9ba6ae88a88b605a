#include "models/transformer.h"

#include <inttypes.h>

const layer_names bert_layer_names = {
    .attention = "attention",
    .query = "self.query",
    .key = "self.key",
    .value = "self.value",
    .mix = "output.dense",
    .distances = "self.distance_embedding",
    .attention_norm = "attention.output.LayerNorm",
    .widen = "intermediate.dense",
    .narrow = "output.dense",
    .output_norm = "output.LayerNorm",
};

transformer transformer_defaults(void)
{
    return (transformer){.vocabulary = 30522,
                         .token_types = 2,
                         .positions = 512,
                         .hidden = 768,
                         .heads = 12,
                         .layers = 12,
                         .intermediate = 3072,
                         .epsilon = 1e-12F,
                         .activate = nn_gelu,
                         .names = &bert_layer_names};
}

int64_t transformer_heads(json config, const char *key, int64_t fallback, int64_t width)
{
    int64_t heads = config_size(config, key, fallback);
    if (width % heads != 0)
        json_complain(config, ERROR_INPUT,
                      "gives %" PRId64 " for %s, which does not divide the width of %" PRId64,
                      heads, key, width);
    return heads;
}

transformer transformer_read(json config, transformer defaults)
{
    transformer t = defaults;
    t.vocabulary = config_size(config, "vocab_size", t.vocabulary);
    t.token_types = t.token_types ? config_size(config, "type_vocab_size", t.token_types) : 0;
    t.positions = config_size(config, "max_position_embeddings", t.positions);
    t.hidden = config_size(config, "hidden_size", t.hidden);
    t.embedding = t.embedding ? config_size(config, "embedding_size", t.embedding) : t.hidden;
    t.heads = transformer_heads(config, "num_attention_heads", t.heads, t.hidden);
    t.layers = config_layers(config, "num_hidden_layers", t.layers);
    t.intermediate = config_size(config, "intermediate_size", t.intermediate);
    t.epsilon = config_epsilon(config, "layer_norm_eps", t.epsilon);
    t.activate = nn_activation_named(json_get(config, "hidden_act"), t.activate);
    return t;
}

position_kind transformer_position_kind(json config)
{
    return (position_kind)config_choice(config, "position_embedding_type",
                                        TEXTS("absolute", "relative_key", "relative_key_query"));
}

input_limits transformer_limits(const transformer *t)
{
    return (input_limits){t->vocabulary, t->token_types, t->positions};
}

value *transformer_embed(builder *b, const encoder *e, const transformer *t, value *positions)
{
    scope emb = scope_in(b, e->body, "embeddings");
    value *x = nn_embedding(b, emb, "word_embeddings", e->ids, t->vocabulary, t->embedding);
    if (t->token_types > 0)
        x = op_add(
            b, x,
            nn_embedding(b, emb, "token_type_embeddings", e->types, t->token_types, t->embedding));
    if (positions)
        x = op_add(
            b, x,
            nn_embedding(b, emb, "position_embeddings", positions, t->positions, t->embedding));
    return x;
}

value *transformer_start(builder *b, const encoder *e, transformer *t, value *positions)
{
    b->module = e->body.path;
    t->attention = (attention){.heads = t->heads, .bias = nn_mask_bias(b, e->mask)};
    if (t->position_kind != ABSOLUTE) {
        value *distances = nn_distances(b, e->ids);
        value *rows = op_add(b, distances, build_int(b, t->positions - 1));
        t->attention.distances = nn_relative_index(b, rows, e->ids, t->heads);
    }
    value *x = transformer_embed(b, e, t, t->position_kind == ABSOLUTE ? positions : NULL);
    return nn_layer_norm(b, e->body, "embeddings.LayerNorm", x, t->epsilon);
}

static attention layer_attention(builder *b, scope att, const transformer *t)
{
    attention options = t->attention;
    if (t->position_kind != ABSOLUTE)
        options.position_keys = weight(b, scope_in(b, att, "%s", t->names->distances), "weight",
                                       EXTENT(2 * t->positions - 1, t->hidden / t->heads));
    if (t->position_kind == RELATIVE_KEY_QUERY)
        options.position_queries = options.position_keys;
    return options;
}

/* Post-norm encoder layer: Vaswani et al. 2017, section 3.1. */
value *transformer_layer(builder *b, scope layer, const transformer *t, value *x)
{
    const layer_names *names = t->names;
    scope att = scope_in(b, layer, "%s", names->attention);
    value *q = nn_linear(b, att, names->query, x, t->hidden);
    value *k = nn_linear(b, att, names->key, x, t->hidden);
    value *v = nn_linear(b, att, names->value, x, t->hidden);

    value *h = nn_attention(b, att, q, k, v, layer_attention(b, att, t));
    h = nn_linear(b, att, names->mix, h, t->hidden);
    x = nn_layer_norm(b, layer, names->attention_norm, op_add(b, h, x), t->epsilon);

    h = nn_linear(b, layer, names->widen, x, t->intermediate);
    h = nn_linear(b, layer, names->narrow, t->activate(b, h), t->hidden);
    return nn_layer_norm(b, layer, names->output_norm, op_add(b, h, x), t->epsilon);
}

value *transformer_layers(builder *b, scope body, const char *name, const transformer *t, value *x)
{
    for (int64_t i = 0; i < t->layers && weights_complete(b); i++)
        x = transformer_layer(b, scope_in(b, body, "%s.%" PRId64, name, i), t, x);
    return x;
}
