/* ELECTRA: Clark et al. 2020. BERT whose embeddings may be narrower than its layers. */
#include "models/heads.h"

static transformer read_config(json config)
{
    transformer defaults = transformer_defaults();
    defaults.embedding = 128;
    defaults.hidden = 256;
    defaults.heads = 4;
    defaults.intermediate = 1024;
    transformer t = transformer_read(config, defaults);
    t.position_kind = transformer_position_kind(config);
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
    if (t.embedding != t.hidden)
        x = nn_linear(b, e->body, "embeddings_project", x, t.hidden);
    return transformer_layers(b, e->body, "encoder.layer", &t, x);
}

/* RoBERTa's names, but a GELU where that has tanh. */
static value *classify(builder *b, const encoder *e, value *hidden, int64_t labels)
{
    (void)e;
    value *pooled = head_pool(b, SCOPE_ROOT, "classifier.dense", hidden, nn_gelu);
    return nn_linear(b, SCOPE_ROOT, "classifier.out_proj", pooled, labels);
}

/* The other kinds of summary read padded positions. */
static value *score_choice(builder *b, const encoder *e, value *hidden)
{
    config_require_string(e->config, "summary_type", "first");
    config_require_bool(e->config, "summary_proj_to_labels", false);
    value *x = nn_first_token(b, hidden);
    if (json_as_bool(json_get(e->config, "summary_use_proj"), true))
        x = nn_linear(b, SCOPE_ROOT, "sequence_summary.summary", x, nn_width(x));
    json name = json_get(e->config, "summary_activation");
    if (!json_has(e->config, "summary_activation") || json_string_length(name) > 0)
        x = nn_activation_named(name, nn_gelu)(b, x);
    return nn_linear(b, SCOPE_ROOT, "classifier", x, 1);
}

static value *predict_words(builder *b, const encoder *e, value *hidden)
{
    transformer t = read_config(e->config);
    words_head head = {"", "generator_predictions.dense", "generator_predictions.LayerNorm",
                       "generator_lm_head", nn_gelu};
    return head_predict_words(b, e, &t, head, hidden);
}

const family family_electra = {
    .model_type = "electra",
    .class_prefix = "Electra",
    .prefix = "electra",
    .limits = limits,
    .encode = encode,
    .classify = classify,
    .score_choice = score_choice,
    .predict_words = predict_words,
    .text_head = "classifier.dense.*",
    .words_head = "generator_predictions.*",
    /* Google's base models keep a projection that their equal widths never use. */
    .spare_in_body = TEXTS("embeddings.position_embeddings.*", "embeddings_project.*"),
    .heads = TEXTS("generator_*", "discriminator_predictions.*", "sequence_summary.*"),
};
