/* DistilBERT: Sanh et al. 2019. BERT without token types or a pooler, under other names. */
#include "models/heads.h"

static const layer_names names = {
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

/* Transformers takes BERT's names for three of the keys too, and lets them win. */
static const char *key(json config, const char *berts, const char *own)
{
    return json_has(config, berts) ? berts : own;
}

/* sinusoidal_pos_embds only chooses how training starts. The stored table is what counts. */
static transformer read_config(json config)
{
    transformer t = {.epsilon = 1e-12F, .names = &names};
    t.vocabulary = config_size(config, "vocab_size", 30522);
    t.positions = config_size(config, "max_position_embeddings", 512);
    t.embedding = t.hidden = config_size(config, key(config, "hidden_size", "dim"), 768);
    t.heads =
        transformer_heads(config, key(config, "num_attention_heads", "n_heads"), 12, t.hidden);
    t.layers = config_layers(config, key(config, "num_hidden_layers", "n_layers"), 6);
    t.intermediate = config_size(config, "hidden_dim", 3072);
    t.activate = nn_activation_named(json_get(config, "activation"), nn_gelu);
    return t;
}

static input_limits limits(json config)
{
    transformer t = read_config(config);
    return transformer_limits(&t);
}

static value *encode(builder *b, const encoder *e)
{
    transformer t = read_config(e->config);
    value *x = transformer_start(b, e, &t, op_indices(b, e->ids, 1));
    return transformer_layers(b, e->body, "transformer.layer", &t, x);
}

static value *classify(builder *b, const encoder *e, value *hidden, int64_t labels)
{
    (void)e;
    value *pooled = head_pool(b, SCOPE_ROOT, "pre_classifier", hidden, nn_relu);
    return nn_linear(b, SCOPE_ROOT, "classifier", pooled, labels);
}

static value *predict_words(builder *b, const encoder *e, value *hidden)
{
    transformer t = read_config(e->config);
    words_head head = {"", "vocab_transform", "vocab_layer_norm", "vocab_projector"};
    return head_predict_words(b, e, &t, head, hidden);
}

const family family_distilbert = {
    .model_type = "distilbert",
    .class_prefix = "DistilBert",
    .prefix = "distilbert",
    .limits = limits,
    .encode = encode,
    .classify = classify,
    .predict_words = predict_words,
    .text_head = "pre_classifier.*",
    .words_head = "vocab_transform.*",
    .heads = TEXTS("vocab_*", "pre_classifier.*"),
};
