#include "models/wav2vec2_features.h"

#include <inttypes.h>

#include "base/text.h"
#include "checkpoint/config.h"
#include "nn/layers.h"

/* These norms ignore the config's. */
static const float norm_epsilon = 1e-5F;

static const strided_conv usual_convs[] = {{512, 10, 5}, {512, 3, 2}, {512, 3, 2}, {512, 3, 2},
                                           {512, 3, 2},  {512, 2, 2}, {512, 2, 2}};

static size_t listed_count(json config, const char *key)
{
    json list = json_get(config, key);
    return json_present(list) ? json_count(list) : COUNT_OF(usual_convs);
}

static int64_t listed_size(json config, const char *key, size_t index, int64_t usual)
{
    json list = json_get(config, key);
    int64_t size = json_present(list) ? json_as_int(json_at(list, index), 0) : usual;
    if (size >= 1 && size <= INT32_MAX)
        return size;
    json_complain(list, ERROR_INPUT, "has %" PRId64 ", which is not a possible size", size);
    return 1;
}

static size_t conv_count(json config)
{
    size_t count = listed_count(config, "conv_dim");
    if (listed_count(config, "conv_kernel") != count ||
        listed_count(config, "conv_stride") != count)
        json_complain(config, ERROR_INPUT,
                      "has conv_dim, conv_kernel and conv_stride of different lengths");
    else if (count < 1 || count > MOST_FEATURE_CONVS)
        json_complain(json_get(config, "conv_dim"), ERROR_UNSUPPORTED,
                      "lists %zu convolutions, but 1 to %d are supported", count,
                      MOST_FEATURE_CONVS);
    else
        return count;
    return 0;
}

feature_encoder feature_encoder_read(json config)
{
    feature_encoder f = {.count = conv_count(config), .reach = 1, .stride = 1};
    f.norms_each = config_choice(config, "feat_extract_norm", TEXTS("group", "layer")) == 1;
    f.activate = nn_activation_named(json_get(config, "feat_extract_activation"), nn_gelu);
    for (size_t i = 0; i < f.count; i++) {
        strided_conv usual = usual_convs[min_size(i, COUNT_OF(usual_convs) - 1)];
        strided_conv *conv = &f.convs[i];
        conv->filters = listed_size(config, "conv_dim", i, usual.filters);
        conv->kernel = listed_size(config, "conv_kernel", i, usual.kernel);
        conv->stride = listed_size(config, "conv_stride", i, usual.stride);
        conv->has_bias = json_as_bool(json_get(config, "conv_bias"), false);
        f.reach += (conv->kernel - 1) * f.stride;
        f.stride *= conv->stride;
        if (f.reach > INT32_MAX || f.stride > INT32_MAX) {
            json_complain(config, ERROR_INPUT,
                          "has a conv_kernel and conv_stride that no recording is long enough for");
            break;
        }
    }
    return f;
}

static value *first_conv(builder *b, scope layer, const feature_encoder *f, value *samples)
{
    value *x = nn_waveform_conv(b, scope_in(b, layer, "conv"), samples, f->convs[0]);
    if (!f->norms_each)
        x = nn_channel_norm(b, scope_in(b, layer, "layer_norm"), x, norm_epsilon);
    return nn_swap_channels(b, x);
}

value *feature_encoder_build(builder *b, const encoder *e, const feature_encoder *f)
{
    value *x = e->values;
    for (size_t i = 0; i < f->count; i++) {
        scope layer = scope_in(b, e->body, "feature_extractor.conv_layers.%zu", i);
        x = i == 0 ? first_conv(b, layer, f, x)
                   : nn_strided_conv(b, scope_in(b, layer, "conv"), x, f->convs[i]);
        /* Its filters cancel neighbouring frames that are nearly equal, so a rounding error of
         * 2% here is one of nearly 20% in the logits. */
        if (i == 1)
            build_mark_delicate(b);
        if (i + 1 == f->count)
            x = op_assume(b, x, 1, dim_symbol("num_frames"));
        if (f->norms_each)
            x = nn_layer_norm(b, layer, "layer_norm", x, norm_epsilon);
        x = f->activate(b, x);
    }
    return x;
}
