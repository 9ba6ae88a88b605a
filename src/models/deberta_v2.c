/* DeBERTa-v2 (He et al. 2021), which v3 and mDeBERTa are too. Attention weighs content and
 * relative position apart. */
#include <inttypes.h>

#include "models/deberta_positions.h"
#include "models/heads.h"

static const layer_names names = {
    .attention = "attention",
    .query = "self.query_proj",
    .key = "self.key_proj",
    .value = "self.value_proj",
    .mix = "output.dense",
    .attention_norm = "attention.output.LayerNorm",
    .widen = "intermediate.dense",
    .narrow = "output.dense",
    .output_norm = "output.LayerNorm",
};

typedef struct deberta {
    transformer t;
    deberta_positions relative;
    bool absolute_positions;
    int64_t conv_kernel, conv_groups; /* no convolution if the kernel is 0 */
    activation *conv_activation;
} deberta;

static void read_convolution(json config, deberta *c)
{
    c->conv_kernel = config_size_or_none(config, "conv_kernel_size");
    if (c->conv_kernel == 0)
        return;
    c->conv_groups = transformer_heads(config, "conv_groups", 1, c->t.hidden);
    c->conv_activation = nn_activation_named(json_get(config, "conv_act"), nn_tanh);
    if (c->conv_kernel % 2 == 0)
        json_complain(config, ERROR_INPUT, "has an even conv_kernel_size, which cannot work");
}

static deberta read_config(json config)
{
    transformer defaults = {.vocabulary = 128100,
                            .positions = 512,
                            .hidden = 1536,
                            .heads = 24,
                            .layers = 24,
                            .intermediate = 6144,
                            .epsilon = 1e-7F,
                            .activate = nn_gelu,
                            .names = &names};
    deberta c = {.t = transformer_read(config, defaults)};
    c.t.token_types = config_size_or_none(config, "type_vocab_size");
    c.t.embedding = config_size(config, "embedding_size", c.t.hidden);
    if (config_size(config, "attention_head_size", c.t.hidden / c.t.heads) !=
        c.t.hidden / c.t.heads)
        json_complain(config, ERROR_INPUT,
                      "has an attention_head_size that does not fill hidden_size");
    c.absolute_positions = json_as_bool(json_get(config, "position_biased_input"), true);
    c.relative = deberta_positions_read(config, &c.t);
    read_convolution(config, &c);
    return c;
}

static input_limits limits(json config)
{
    deberta c = read_config(config);
    input_limits l = transformer_limits(&c.t);
    l.takes_more = !c.absolute_positions;
    return l;
}

/* `real` is [batch, sequence, 1]. */
static value *convolve(builder *b, const encoder *e, const deberta *c, value *embedded, value *x,
                       value *real)
{
    scope module = scope_in(b, e->body, "encoder.conv");
    value *h = nn_sequence_conv(b, module, "conv", embedded, c->conv_kernel, c->conv_groups);
    h = c->conv_activation(b, op_mul(b, h, real));
    return op_mul(b, nn_layer_norm(b, module, "LayerNorm", op_add(b, x, h), c->t.epsilon), real);
}

static value *encode(builder *b, const encoder *e)
{
    deberta c = read_config(e->config);
    transformer *t = &c.t;
    t->attention = (attention){.heads = t->heads, .bias = nn_square_mask_bias(b, e->mask)};
    value *real = op_cast(b, op_unsqueeze(b, e->mask, INTS(2)), DTYPE_FLOAT32);
    deberta_positions_start(b, e, &c.relative, t);

    value *x = transformer_embed(b, e, t, c.absolute_positions ? op_indices(b, e->ids, 1) : NULL);
    if (t->embedding != t->hidden)
        x = nn_linear_maybe_bias(b, e->body, "embeddings.embed_proj", x, t->hidden, false);
    x = op_mul(b, nn_layer_norm(b, e->body, "embeddings.LayerNorm", x, t->epsilon), real);

    value *embedded = x;
    for (int64_t i = 0; i < t->layers && weights_complete(b); i++) {
        scope layer = scope_in(b, e->body, "encoder.layer.%" PRId64, i);
        deberta_positions_project(b, layer, &c.relative, t);
        x = transformer_layer(b, layer, t, x);
        if (i == 0 && c.conv_kernel > 0)
            x = convolve(b, e, &c, embedded, x, real);
    }
    return x;
}

static value *classify(builder *b, const encoder *e, value *hidden, int64_t labels)
{
    activation *activate = nn_activation_named(json_get(e->config, "pooler_hidden_act"), nn_gelu);
    value *pooled = head_pool(b, SCOPE_ROOT, "pooler.dense", hidden, activate);
    return nn_linear(b, SCOPE_ROOT, "classifier", pooled, labels);
}

static value *predict_words(builder *b, const encoder *e, value *hidden)
{
    deberta c = read_config(e->config);
    words_head head = {"lm_predictions.lm_head", "dense", "LayerNorm", "decoder",
                       .always_tied = true};
    /* Microsoft's own checkpoints have this head too, though their configs do not say so. */
    bool legacy =
        json_as_bool(json_get(e->config, "legacy"), true) &&
        (weights_have_prefix(b->weights, "cls.") || !weights_have_prefix(b->weights, head.head));
    return head_predict_words(b, e, &c.t, legacy ? bert_words_head : head, hidden);
}

const family family_deberta_v2 = {
    .model_type = "deberta-v2",
    .class_prefix = "DebertaV2",
    .prefix = "deberta",
    .limits = limits,
    .encode = encode,
    .classify = classify,
    .predict_words = predict_words,
    .text_head = "pooler.*",
    .words_head = "*predictions.*",
    /* Checkpoints keep these whether or not their switches are on. */
    .spare_in_body = TEXTS("embeddings.position_embeddings.*", "embeddings.word_embeddings._weight",
                           "encoder.rel_embeddings.*", "encoder.LayerNorm.*"),
    .heads = TEXTS("cls.*", "lm_predictions.*", "mask_predictions.*", "pooler.*"),
};
