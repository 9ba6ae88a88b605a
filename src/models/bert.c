/* BERT: Devlin et al. 2019. */
#include "models/heads.h"

static transformer read_config(json config)
{
    transformer t = transformer_read(config, transformer_defaults());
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
    return transformer_layers(b, e->body, "encoder.layer", &t, x);
}

static value *predict_words(builder *b, const encoder *e, value *hidden)
{
    transformer t = read_config(e->config);
    return head_predict_words(b, e, &t, bert_words_head, hidden);
}

const family family_bert = {
    .model_type = "bert",
    .class_prefix = "Bert",
    .prefix = "bert",
    .limits = limits,
    .encode = encode,
    .classify = head_pooled_classifier,
    .predict_words = predict_words,
    .text_head = "*pooler.*",
    .words_head = "cls.predictions.*",
    .spare_in_body = TEXTS("pooler.*", "embeddings.position_embeddings.*"),
    .heads = TEXTS("cls.*"),
};
