/* ALBERT: Lan et al. 2020. BERT with narrow embeddings, and layers that share their weights. */
#include <inttypes.h>

#include "models/heads.h"

static const layer_names names = {
    .attention = "attention",
    .query = "query",
    .key = "key",
    .value = "value",
    .mix = "dense",
    .distances = "distance_embedding",
    .attention_norm = "attention.LayerNorm",
    .widen = "ffn",
    .narrow = "ffn_output",
    .output_norm = "full_layer_layer_norm",
};

typedef struct albert {
    transformer t;
    int64_t groups, layers_in_group;
} albert;

static albert read_config(json config)
{
    transformer defaults = transformer_defaults();
    defaults.vocabulary = 30000;
    defaults.embedding = 128;
    defaults.hidden = 4096;
    defaults.heads = 64;
    defaults.intermediate = 16384;
    defaults.activate = nn_gelu_tanh;
    defaults.names = &names;
    albert c = {.t = transformer_read(config, defaults)};
    c.t.position_kind = transformer_position_kind(config);
    c.groups = config_size(config, "num_hidden_groups", 1);
    c.layers_in_group = config_size(config, "inner_group_num", 1);
    if (c.t.layers * c.layers_in_group > MOST_LAYERS)
        json_complain(config, ERROR_UNSUPPORTED, "gives more than the limit of %d layers",
                      MOST_LAYERS);
    return c;
}

static input_limits limits(json config)
{
    albert c = read_config(config);
    return transformer_limits(&c.t);
}

static value *encode(builder *b, const encoder *e)
{
    albert c = read_config(e->config);
    value *x = transformer_start(b, e, &c.t, op_indices(b, e->ids, 1));
    c.t.attention.positions_unscaled = true;
    x = nn_linear(b, e->body, "encoder.embedding_hidden_mapping_in", x, c.t.hidden);
    for (int64_t step = 0; step < c.t.layers && weights_complete(b); step++) {
        /* In floating point, as Transformers has it. */
        int64_t index = (int64_t)((double)step / ((double)c.t.layers / (double)c.groups));
        scope group = scope_in(b, e->body, "encoder.albert_layer_groups.%" PRId64, index);
        transformer inner = c.t;
        inner.layers = c.layers_in_group;
        x = transformer_layers(b, group, "albert_layers", &inner, x);
    }
    return x;
}

static value *classify(builder *b, const encoder *e, value *hidden, int64_t labels)
{
    value *pooled = head_pool(b, e->body, "pooler", hidden, nn_tanh);
    return nn_linear(b, SCOPE_ROOT, "classifier", pooled, labels);
}

static value *predict_words(builder *b, const encoder *e, value *hidden)
{
    albert c = read_config(e->config);
    words_head head = {"predictions", "dense", "LayerNorm", "decoder"};
    return head_predict_words(b, e, &c.t, head, hidden);
}

const family family_albert = {
    .model_type = "albert",
    .class_prefix = "Albert",
    .prefix = "albert",
    .limits = limits,
    .encode = encode,
    .classify = classify,
    .predict_words = predict_words,
    .text_head = "*pooler.*",
    .words_head = "predictions.*",
    .spare_in_body = TEXTS("pooler.*", "embeddings.position_embeddings.*"),
    .heads = TEXTS("predictions.*", "sop_classifier.*"),
};
