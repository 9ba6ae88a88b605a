/* MPNet: Song et al. 2020. RoBERTa without token types, with T5's bias for relative positions. */
#include <math.h>

#include "models/heads.h"

/* All fixed in Transformers, whatever the config says. */
enum { PAD_ID = 1, BUCKETS = 32, REACH = 128 };

static const layer_names names = {
    .attention = "attention",
    .query = "attn.q",
    .key = "attn.k",
    .value = "attn.v",
    .mix = "attn.o",
    .attention_norm = "attention.LayerNorm",
    .widen = "intermediate.dense",
    .narrow = "output.dense",
    .output_norm = "output.LayerNorm",
};

static transformer read_config(json config)
{
    transformer defaults = transformer_defaults();
    defaults.vocabulary = 30527;
    defaults.token_types = 0;
    defaults.names = &names;
    return transformer_read(config, defaults);
}

static int64_t table_rows(json config)
{
    int64_t rows = config_size(config, "relative_attention_num_buckets", BUCKETS);
    if (rows < BUCKETS)
        json_complain(config, ERROR_INPUT, "gives fewer than 32 relative_attention_num_buckets");
    return rows;
}

static input_limits limits(json config)
{
    transformer t = read_config(config);
    table_rows(config);
    input_limits l = transformer_limits(&t);
    l.length -= PAD_ID + 1;
    if (l.length < 1)
        json_complain(config, ERROR_INPUT, "gives too few max_position_embeddings");
    return l;
}

/* Half the buckets for each direction: half of those exact, the rest logarithmic. 16, 32 and 64 lie
 * on edges, so each step is rounded to float32 as in Transformers. */
static int64_t bucket_of(int64_t distance, const void *context)
{
    (void)context;
    const int64_t half = BUCKETS / 2;
    const int64_t exact = half / 2;
    int64_t bucket = distance < 0 ? -distance : distance;
    if (bucket >= exact) {
        float share =
            (float)log((double)bucket / (double)exact) / (float)log((double)REACH / (double)exact);
        bucket = exact + (int64_t)(share * (float)(half - exact));
    }
    return (bucket < half ? bucket : half - 1) + (distance < 0 ? half : 0);
}

static value *encode(builder *b, const encoder *e)
{
    transformer t = read_config(e->config);
    value *x = transformer_start(b, e, &t, nn_positions_after_padding(b, e->ids, PAD_ID));

    value *buckets = nn_distance_buckets(b, e->ids, REACH, bucket_of, NULL);
    value *bias = nn_embedding(b, e->body, "encoder.relative_attention_bias", buckets,
                               table_rows(e->config), t.heads);
    t.attention.bias = op_add(b, op_transpose(b, bias, INTS(2, 0, 1)), t.attention.bias);
    return transformer_layers(b, e->body, "encoder.layer", &t, x);
}

static value *predict_words(builder *b, const encoder *e, value *hidden)
{
    transformer t = read_config(e->config);
    return head_predict_words(b, e, &t, roberta_words_head, hidden);
}

const family family_mpnet = {
    .model_type = "mpnet",
    .class_prefix = "MPNet",
    .prefix = "mpnet",
    .limits = limits,
    .encode = encode,
    .classify = head_roberta_classifier,
    .score_choice = head_roberta_choice,
    .predict_words = predict_words,
    .text_head = "classifier.dense.*",
    .words_head = "lm_head.*",
    .spare_in_body = TEXTS("pooler.*"),
    .heads = TEXTS("lm_head.*"),
};
