/* wav2vec 2.0: Baevski et al. 2020. HuBERT (Hsu et al. 2021) is the same network, trained in
 * another way, with two more switches. */
#include <inttypes.h>

#include "models/transformer.h"
#include "models/wav2vec2_features.h"
#include "nn/pooling.h"

static const layer_names names = {
    .attention = "attention",
    .query = "q_proj",
    .key = "k_proj",
    .value = "v_proj",
    .mix = "out_proj",
    .attention_norm = "layer_norm",
    .widen = "feed_forward.intermediate_dense",
    .narrow = "feed_forward.output_dense",
    .output_norm = "final_layer_norm",
};

/* PyTorch's default, which the batch norm and the adapters keep. */
static const float default_epsilon = 1e-5F;

typedef struct wav2vec2 {
    feature_encoder features;
    transformer t;
    int64_t position_kernel, position_groups;
    bool norms_first;
    int64_t adapter; /* the width of each layer's; 0 if there are none */
    bool projection_norm, position_batch_norm;
} wav2vec2;

static wav2vec2 read_config(json config)
{
    transformer defaults = transformer_defaults();
    defaults.vocabulary = 32;
    defaults.token_types = 0;
    defaults.epsilon = default_epsilon;
    defaults.names = &names;

    wav2vec2 w = {.features = feature_encoder_read(config), .projection_norm = true};
    w.t = transformer_read(config, defaults);
    w.position_kernel = config_size(config, "num_conv_pos_embeddings", 128);
    w.position_groups = transformer_heads(config, "num_conv_pos_embedding_groups", 16, w.t.hidden);
    w.norms_first = json_as_bool(json_get(config, "do_stable_layer_norm"), false);
    w.adapter = w.norms_first ? config_size_or_none(config, "adapter_attn_dim") : 0;
    config_require_bool(config, "add_adapter", false);
    return w;
}

static wav2vec2 read_hubert_config(json config)
{
    wav2vec2 w = read_config(config);
    w.projection_norm = json_as_bool(json_get(config, "feat_proj_layer_norm"), true);
    w.position_batch_norm = json_as_bool(json_get(config, "conv_pos_batch_norm"), false);
    return w;
}

static input_limits limits_of(wav2vec2 w)
{
    return (input_limits){.vocabulary = w.t.vocabulary,
                          .takes_more = true,
                          .reads_padding = !w.features.norms_each,
                          .shortest = w.features.reach,
                          .stride = w.features.stride};
}

static value *batch_norm(builder *b, scope module, value *x, int64_t channels)
{
    value *gain = weight(b, module, "weight", EXTENT(channels));
    value *bias = weight(b, module, "bias", EXTENT(channels));
    value *mean = weight(b, module, "running_mean", EXTENT(channels));
    value *variance = weight(b, module, "running_var", EXTENT(channels));
    return build_op(b, "BatchNormalization", VALUES(x, gain, bias, mean, variance),
                    ATTRIBUTES(FLOAT_ATTRIBUTE("epsilon", default_epsilon)));
}

/* A wide convolution stands in for position embeddings. An even kernel reaches one frame further
 * back than ahead. */
static value *add_positions(builder *b, scope stack, const wav2vec2 *w, value *x)
{
    scope positions = scope_in(b, stack, "pos_conv_embed");
    int64_t width = w->t.hidden;
    int64_t kernel = w->position_kernel;
    value *h = nn_swap_channels(b, x);
    if (w->position_batch_norm)
        h = batch_norm(b, scope_in(b, positions, "batch_norm"), h, width);

    scope conv = scope_in(b, positions, "conv");
    extent size = EXTENT(width, width / w->position_groups, kernel);
    value *taps =
        w->position_batch_norm ? weight(b, conv, "weight", size) : nn_normed_filters(b, conv, size);
    value *bias = weight(b, conv, "bias", EXTENT(width));
    build_mark_delicate(b); /* it sums thousands of weights, a few of them far larger */
    h = build_op(b, "Conv", VALUES(h, taps, bias),
                 ATTRIBUTES(INT_ATTRIBUTE("group", w->position_groups),
                            INTS_ATTRIBUTE("pads", INTS(kernel / 2, (kernel - 1) / 2))));
    h = op_assume(b, nn_swap_channels(b, h), 1, x->shape.dims[1]);
    return op_add(b, x, w->features.activate(b, h));
}

/* MMS (Pratap et al. 2023) has one in each layer, trained for a language. */
static value *adapt(builder *b, scope adapter, const wav2vec2 *w, value *x)
{
    value *h = nn_layer_norm(b, adapter, "norm", x, default_epsilon);
    h = nn_relu(b, nn_linear(b, adapter, "linear_1", h, w->adapter));
    return op_add(b, x, nn_linear(b, adapter, "linear_2", h, w->t.hidden));
}

static value *pre_norm_layer(builder *b, scope layer, const wav2vec2 *w, value *x)
{
    const transformer *t = &w->t;
    value *h = nn_layer_norm(b, layer, names.attention_norm, x, t->epsilon);
    scope att = scope_in(b, layer, "%s", names.attention);
    value *q = nn_linear(b, att, names.query, h, t->hidden);
    value *k = nn_linear(b, att, names.key, h, t->hidden);
    value *v = nn_linear(b, att, names.value, h, t->hidden);
    h = nn_attention(b, att, q, k, v, t->attention);
    x = op_add(b, x, nn_linear(b, att, names.mix, h, t->hidden));

    h = nn_layer_norm(b, layer, names.output_norm, x, t->epsilon);
    h = nn_linear(b, layer, names.widen, h, t->intermediate);
    x = op_add(b, x, nn_linear(b, layer, names.narrow, t->activate(b, h), t->hidden));
    return w->adapter ? adapt(b, scope_in(b, layer, "adapter_layer"), w, x) : x;
}

static value *keep_state(builder *b, const encoder *e, value *x)
{
    if (!array_push(b->model->memory, &e->trace->states, x))
        no_memory(b->err);
    return x;
}

static value *encode_frames(builder *b, const encoder *e, wav2vec2 *w, value *x)
{
    scope stack = scope_in(b, e->body, "encoder");
    w->t.attention = (attention){.heads = w->t.heads};
    if (e->mask) {
        value *real = nn_frame_mask(b, e->mask, x, w->features.reach, w->features.stride);
        e->trace->frame_mask = real;
        w->t.attention.bias = nn_mask_bias(b, real);
        x = op_mul(b, x, op_unsqueeze(b, real, INTS(2)));
    }
    x = add_positions(b, stack, w, x);
    if (!w->norms_first)
        x = nn_layer_norm(b, stack, "layer_norm", x, w->t.epsilon);
    for (int64_t i = 0; i < w->t.layers && weights_complete(b); i++) {
        keep_state(b, e, x);
        scope layer = scope_in(b, stack, "layers.%" PRId64, i);
        x = w->norms_first ? pre_norm_layer(b, layer, w, x) : transformer_layer(b, layer, &w->t, x);
    }
    if (w->norms_first)
        x = nn_layer_norm(b, stack, "layer_norm", x, w->t.epsilon);
    return keep_state(b, e, x);
}

static value *encode_as(builder *b, const encoder *e, wav2vec2 w)
{
    if (failed(b->err))
        return &b->poison;
    value *x = feature_encoder_build(b, e, &w.features);
    scope projection = scope_in(b, e->body, "feature_projection");
    if (w.projection_norm)
        x = nn_layer_norm(b, projection, "layer_norm", x, w.t.epsilon);
    return encode_frames(b, e, &w, nn_linear(b, projection, "projection", x, w.t.hidden));
}

/* A learned mean of every layer's input and the encoder's output, as in SUPERB. */
static value *mix_states(builder *b, const encoder_trace *trace)
{
    b->module = "layer_weights";
    extent count = EXTENT((int64_t)trace->states.count);
    value *shares = op_softmax(b, weight(b, SCOPE_ROOT, "layer_weights", count));
    value *sum = NULL;
    for (size_t i = 0; i < trace->states.count; i++) {
        value *share = op_gather(b, shares, build_int(b, (int64_t)i), 0);
        value *term = op_mul(b, trace->states.items[i], share);
        sum = sum ? op_add(b, sum, term) : term;
    }
    return sum;
}

/* Transformers projects each frame and then takes the mean. This order is the same and cheaper. */
static value *classify(builder *b, const encoder *e, value *hidden, int64_t labels)
{
    if (json_as_bool(json_get(e->config, "use_weighted_layer_sum"), false))
        hidden = mix_states(b, e->trace);
    b->module = "projector";
    value *mean = e->trace->frame_mask ? nn_pool_mean(b, hidden, e->trace->frame_mask)
                                       : op_squeeze(b, op_reduce(b, "ReduceMean", hidden, 1), 1);
    int64_t width = config_size(e->config, "classifier_proj_size", 256);
    value *projected = nn_linear(b, SCOPE_ROOT, "projector", mean, width);
    return nn_linear(b, SCOPE_ROOT, "classifier", projected, labels);
}

static input_limits limits(json config)
{
    return limits_of(read_config(config));
}

static value *encode(builder *b, const encoder *e)
{
    return encode_as(b, e, read_config(e->config));
}

static input_limits hubert_limits(json config)
{
    return limits_of(read_hubert_config(config));
}

static value *hubert_encode(builder *b, const encoder *e)
{
    return encode_as(b, e, read_hubert_config(e->config));
}

static const char *const spare_in_body[] = {"masked_spec_embed", "*.num_batches_tracked", NULL};
static const char *const heads[] = {"lm_head.*",   "projector.*", "layer_weights",
                                    "quantizer.*", "project_q.*", "project_hid.*",
                                    NULL};

const family family_wav2vec2 = {
    .model_type = "wav2vec2",
    .modality = MODALITY_AUDIO,
    .class_prefix = "Wav2Vec2",
    .prefix = "wav2vec2",
    .limits = limits,
    .encode = encode,
    .classify = classify,
    .spare_in_body = spare_in_body,
    .heads = heads,
};

const family family_hubert = {
    .model_type = "hubert",
    .modality = MODALITY_AUDIO,
    .class_prefix = "Hubert",
    .prefix = "hubert",
    .limits = hubert_limits,
    .encode = hubert_encode,
    .classify = classify,
    .spare_in_body = spare_in_body,
    .heads = heads,
};
