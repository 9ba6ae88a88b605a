/* RoBERTa (Liu et al. 2019), XLM-RoBERTa and CamemBERT: BERT whose positions start after the id of
 * the padding, with other heads. */
#include "models/heads.h"

static int64_t pad_id(json config, const transformer *t)
{
    json entry = json_get(config, "pad_token_id");
    int64_t id = json_as_int(entry, 1);
    if (id >= 0 && id < t->positions - 1)
        return id;
    json_complain(config, ERROR_INPUT, "has a pad_token_id that leaves no room for positions");
    return 0;
}

static transformer read_config(json config)
{
    transformer defaults = transformer_defaults();
    if (!text_in(json_as_string(json_get(config, "model_type"), NULL),
                 TEXTS("xlm-roberta", "camembert")))
        defaults.vocabulary = 50265;
    transformer t = transformer_read(config, defaults);
    t.position_kind = transformer_position_kind(config);
    return t;
}

static input_limits limits(json config)
{
    transformer t = read_config(config);
    input_limits l = transformer_limits(&t);
    l.length -= pad_id(config, &t) + 1;
    return l;
}

static value *encode(builder *b, const encoder *e)
{
    transformer t = read_config(e->config);
    value *positions = nn_positions_after_padding(b, e->ids, pad_id(e->config, &t));
    return transformer_layers(b, e->body, "encoder.layer", &t,
                              transformer_start(b, e, &t, positions));
}

static value *predict_words(builder *b, const encoder *e, value *hidden)
{
    transformer t = read_config(e->config);
    return head_predict_words(b, e, &t, roberta_words_head, hidden);
}

#define LIKE_ROBERTA(type, class)                                                                \
    {                                                                                            \
        .model_type = (type), .class_prefix = (class), .prefix = "roberta", .hides_types = true, \
        .limits = limits, .encode = encode, .classify = head_roberta_classifier,                 \
        .score_choice = head_roberta_choice, .predict_words = predict_words,                     \
        .text_head = "classifier.dense.*", .words_head = "lm_head.*",                            \
        .spare_in_body = TEXTS("pooler.*", "embeddings.position_embeddings.*"),                  \
        .heads = TEXTS("lm_head.*"),                                                             \
    }

const family family_roberta = LIKE_ROBERTA("roberta", "Roberta");
const family family_xlm_roberta = LIKE_ROBERTA("xlm-roberta", "XLMRoberta");
const family family_camembert = LIKE_ROBERTA("camembert", "Camembert");
