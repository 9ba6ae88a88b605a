/* DistilBERT: Sanh et al. 2019. BERT without token types or a pooler, under other names. */
#include "base/text.h"
#include "checkpoint/config.h"
#include "models/transformer.h"

static const layer_names names = {
    .layers = "transformer.layer",
    .attention = "attention",
    .query = "q_lin",
    .key = "k_lin",
    .value = "v_lin",
    .mix = "out_lin",
    .attention_norm = "sa_layer_norm",
    .widen = "ffn.lin1",
    .narrow = "ffn.lin2",
    .output_norm = "output_layer_norm",
};

static text_limits limits(json config)
{
    text_limits l = {.vocabulary = config_size(config, "vocab_size", 30522)};
    l.length = config_size(config, "max_position_embeddings", 512);
    return l;
}

/* Transformers takes BERT's names for three of the keys too, and lets them win. */
static const char *key(json config, const char *berts, const char *own)
{
    return json_has(config, berts) ? berts : own;
}

static transformer read_config(json config)
{
    transformer t = {.hidden = config_size(config, key(config, "hidden_size", "dim"), 768)};
    t.heads =
        transformer_heads(config, key(config, "num_attention_heads", "n_heads"), 12, t.hidden);
    t.layers = config_size(config, key(config, "num_hidden_layers", "n_layers"), 6);
    t.intermediate = config_size(config, "hidden_dim", 3072);
    t.epsilon = 1e-12F;
    t.activate = nn_activation_named(json_get(config, "activation"), nn_gelu);
    return t;
}

static void check(json config)
{
    read_config(config);
}

/* sinusoidal_pos_embds only chooses how training starts. The stored table is what counts. */
static value *encode(builder *b, const encoder *e)
{
    transformer t = read_config(e->config);
    text_limits l = limits(e->config);
    scope emb = scope_in(b, e->body, "embeddings");
    value *bias = nn_mask_bias(b, e->mask);
    value *positions = op_indices(b, e->ids, 1);

    value *x = nn_embedding(b, emb, "word_embeddings", e->ids, l.vocabulary, t.hidden);
    x = op_add(b, x, nn_embedding(b, emb, "position_embeddings", positions, l.length, t.hidden));
    x = nn_layer_norm(b, emb, "LayerNorm", x, t.epsilon);
    return transformer_layers(b, e->body, &t, &names, x, bias);
}

static value *classify(builder *b, const encoder *e, value *hidden, int64_t labels)
{
    (void)e;
    value *x =
        nn_linear(b, SCOPE_ROOT, "pre_classifier", nn_first_token(b, hidden), nn_width(hidden));
    return nn_linear(b, SCOPE_ROOT, "classifier", nn_relu(b, x), labels);
}

const family family_distilbert = {
    .model_type = "distilbert",
    .prefix = "distilbert",
    .limits = limits,
    .check = check,
    .encode = encode,
    .classify = classify,
    .spare_in_body = TEXTS("embeddings.position_ids"),
    .heads = TEXTS("vocab_*", "pre_classifier.*", "classifier.*", "qa_outputs.*"),
};
