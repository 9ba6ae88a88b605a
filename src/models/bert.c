/* BERT: Devlin et al. 2019. */
#include "base/text.h"
#include "checkpoint/config.h"
#include "models/transformer.h"

static const layer_names names = {
    .layers = "encoder.layer",
    .attention = "attention",
    .query = "self.query",
    .key = "self.key",
    .value = "self.value",
    .mix = "output.dense",
    .attention_norm = "attention.output.LayerNorm",
    .widen = "intermediate.dense",
    .narrow = "output.dense",
    .output_norm = "output.LayerNorm",
};

static text_limits limits(json config)
{
    text_limits l = {.vocabulary = config_size(config, "vocab_size", 30522)};
    l.token_types = config_size(config, "type_vocab_size", 2);
    l.length = config_size(config, "max_position_embeddings", 512);
    return l;
}

static transformer read_config(json config)
{
    transformer t = {.hidden = config_size(config, "hidden_size", 768)};
    t.heads = transformer_heads(config, "num_attention_heads", 12, t.hidden);
    t.layers = config_size(config, "num_hidden_layers", 12);
    t.intermediate = config_size(config, "intermediate_size", 3072);
    t.epsilon = config_epsilon(config, "layer_norm_eps", 1e-12);
    t.activate = nn_activation_named(json_get(config, "hidden_act"), nn_gelu);
    return t;
}

static void check(json config)
{
    read_config(config);
    config_require_string(config, "position_embedding_type", "absolute");
}

static value *encode(builder *b, const encoder *e)
{
    transformer t = read_config(e->config);
    text_limits l = limits(e->config);
    scope emb = scope_in(b, e->body, "embeddings");
    value *bias = nn_mask_bias(b, e->mask);
    value *positions = op_indices(b, e->ids, 1);

    value *x = nn_embedding(b, emb, "word_embeddings", e->ids, l.vocabulary, t.hidden);
    x = op_add(b, x,
               nn_embedding(b, emb, "token_type_embeddings", e->types, l.token_types, t.hidden));
    x = op_add(b, x, nn_embedding(b, emb, "position_embeddings", positions, l.length, t.hidden));
    x = nn_layer_norm(b, emb, "LayerNorm", x, t.epsilon);
    return transformer_layers(b, e->body, &t, &names, x, bias);
}

static value *classify(builder *b, const encoder *e, value *hidden, int64_t labels)
{
    value *x = nn_linear(b, e->body, "pooler.dense", nn_first_token(b, hidden), nn_width(hidden));
    return nn_linear(b, SCOPE_ROOT, "classifier", nn_tanh(b, x), labels);
}

const family family_bert = {
    .model_type = "bert",
    .prefix = "bert",
    .limits = limits,
    .check = check,
    .encode = encode,
    .classify = classify,
    .spare_in_body = TEXTS("pooler.*", "embeddings.position_ids", "embeddings.token_type_ids"),
    .heads = TEXTS("cls.*", "classifier.*", "qa_outputs.*"),
};
