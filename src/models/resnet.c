/* ResNet: He et al. 2016. */
#include <inttypes.h>

#include "base/text.h"
#include "checkpoint/config.h"
#include "models/family.h"
#include "nn/activation.h"
#include "nn/convolution.h"
#include "nn/layers.h"

enum { MOST_STAGES = 16, BOTTLENECK_REDUCTION = 4 };

typedef struct stage_sizes {
    int64_t items[MOST_STAGES];
    size_t count;
} stage_sizes;

typedef struct resnet {
    int64_t channels, stem;
    stage_sizes widths, depths;
    bool bottlenecks, first_stage_halves;
    bool strides_early; /* a bottleneck's first convolution has the stride, not its second */
    activation *activate;
} resnet;

static stage_sizes read_stages(json config, const char *key, stage_sizes fallback, int64_t least)
{
    json list = json_get(config, key);
    if (!json_present(list))
        return fallback;
    stage_sizes sizes = {.count = json_count(list)};
    bool ok = sizes.count >= 1 && sizes.count <= MOST_STAGES;
    for (size_t i = 0; ok && i < sizes.count; i++) {
        sizes.items[i] = json_as_int(json_at(list, i), 0);
        ok = sizes.items[i] >= least && sizes.items[i] <= INT32_MAX;
    }
    if (!ok)
        json_complain(list, ERROR_INPUT, "should list 1 to %d sizes of at least %" PRId64,
                      MOST_STAGES, least);
    return ok ? sizes : fallback;
}

static resnet read_config(json config)
{
    resnet r = {0};
    r.channels = config_size(config, "num_channels", 3);
    r.stem = config_size(config, "embedding_size", 64);
    r.bottlenecks = config_choice(config, "layer_type", TEXTS("bottleneck", "basic")) == 0;
    r.widths = read_stages(config, "hidden_sizes", (stage_sizes){{256, 512, 1024, 2048}, 4},
                           r.bottlenecks ? BOTTLENECK_REDUCTION : 1);
    r.depths = read_stages(config, "depths", (stage_sizes){{3, 4, 6, 3}, 4}, 1);
    if (r.widths.count != r.depths.count)
        json_complain(config, ERROR_INPUT, "gives %zu hidden_sizes, but %zu depths", r.widths.count,
                      r.depths.count);
    r.first_stage_halves = json_as_bool(json_get(config, "downsample_in_first_stage"), false);
    r.strides_early = json_as_bool(json_get(config, "downsample_in_bottleneck"), false);
    r.activate = nn_activation_named(json_get(config, "hidden_act"), nn_relu);
    return r;
}

static input_limits limits(json config)
{
    return (input_limits){.channels = read_config(config).channels};
}

static value *convolve(builder *b, scope parent, const char *name, value *x, convolution c)
{
    return nn_normed_convolution(b, scope_in(b, parent, "%s", name), x, c);
}

/* Inside a block Transformers uses ReLU, whatever the config's activation is. */
static value *basic_path(builder *b, scope block, value *x, int64_t width, int64_t stride)
{
    x = nn_relu(b, convolve(b, block, "layer.0", x, (convolution){width, 3, stride}));
    return convolve(b, block, "layer.1", x, (convolution){width, 3, 1});
}

static value *bottleneck_path(builder *b, scope block, const resnet *r, value *x, int64_t width,
                              int64_t stride)
{
    int64_t narrow = width / BOTTLENECK_REDUCTION;
    int64_t early = r->strides_early ? stride : 1;
    x = nn_relu(b, convolve(b, block, "layer.0", x, (convolution){narrow, 1, early}));
    x = nn_relu(b, convolve(b, block, "layer.1", x, (convolution){narrow, 3, stride / early}));
    return convolve(b, block, "layer.2", x, (convolution){width, 1, 1});
}

static value *residual_block(builder *b, scope block, const resnet *r, value *x, int64_t width,
                             int64_t stride)
{
    value *h = r->bottlenecks ? bottleneck_path(b, block, r, x, width, stride)
                              : basic_path(b, block, x, width, stride);
    if (stride != 1 || !dim_is(shape_from_end(&x->shape, -3), width))
        x = convolve(b, block, "shortcut", x, (convolution){width, 1, stride});
    b->module = block.path;
    return r->activate(b, op_add(b, h, x));
}

static value *stem(builder *b, scope body, const resnet *r, value *x)
{
    x = r->activate(b, convolve(b, body, "embedder.embedder", x, (convolution){r->stem, 7, 2}));
    scope_in(b, body, "embedder.pooler");
    return build_op(b, "MaxPool", VALUES(x),
                    ATTRIBUTES(INTS_ATTRIBUTE("kernel_shape", INTS(3, 3)),
                               INTS_ATTRIBUTE("pads", INTS(1, 1, 1, 1)),
                               INTS_ATTRIBUTE("strides", INTS(2, 2))));
}

static value *encode(builder *b, const encoder *e)
{
    resnet r = read_config(e->config);
    value *x = stem(b, e->body, &r, e->values);
    for (size_t stage = 0; stage < r.widths.count; stage++) {
        bool halves = stage > 0 || r.first_stage_halves;
        for (int64_t i = 0; i < r.depths.items[stage] && weights_complete(b); i++) {
            scope block = scope_in(b, e->body, "encoder.stages.%zu.layers.%" PRId64, stage, i);
            x = residual_block(b, block, &r, x, r.widths.items[stage], halves && i == 0 ? 2 : 1);
        }
    }
    return op_assume(b, op_assume(b, x, 2, dim_symbol("rows")), 3, dim_symbol("columns"));
}

static value *pool(builder *b, const encoder *e, value *hidden)
{
    scope_in(b, e->body, "pooler");
    return op_unary(b, "GlobalAveragePool", hidden);
}

static value *classify(builder *b, const encoder *e, value *hidden, int64_t labels)
{
    value *pooled = op_unary(b, "Flatten", pool(b, e, hidden));
    return nn_linear(b, SCOPE_ROOT, "classifier.1", pooled, labels);
}

const family family_resnet = {
    .model_type = "resnet",
    .modality = MODALITY_IMAGE,
    .class_prefix = "ResNet",
    .prefix = "resnet",
    .limits = limits,
    .encode = encode,
    .pool = pool,
    .classify = classify,
    .spare_in_body = TEXTS("*.num_batches_tracked"),
};
