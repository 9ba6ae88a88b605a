#include "models/transformer.h"

#include <inttypes.h>

#include "checkpoint/config.h"

int64_t transformer_heads(json config, const char *key, int64_t fallback, int64_t width)
{
    int64_t heads = config_size(config, key, fallback);
    if (width % heads != 0)
        json_complain(config, ERROR_INPUT,
                      "gives %" PRId64 " for %s, which does not divide the width of %" PRId64,
                      heads, key, width);
    return heads;
}

/* Post-norm encoder layer: Vaswani et al. 2017, section 3.1. */
static value *post_norm_layer(builder *b, scope layer, const transformer *t,
                              const layer_names *names, value *x, value *bias)
{
    scope att = scope_in(b, layer, "%s", names->attention);
    value *q = nn_linear(b, att, names->query, x, t->hidden);
    value *k = nn_linear(b, att, names->key, x, t->hidden);
    value *v = nn_linear(b, att, names->value, x, t->hidden);

    value *h = nn_attention(b, att, q, k, v, (attention){.heads = t->heads, .bias = bias});
    h = nn_linear(b, att, names->mix, h, t->hidden);
    x = nn_layer_norm(b, layer, names->attention_norm, op_add(b, h, x), t->epsilon);

    h = nn_linear(b, layer, names->widen, x, t->intermediate);
    h = nn_linear(b, layer, names->narrow, t->activate(b, h), t->hidden);
    return nn_layer_norm(b, layer, names->output_norm, op_add(b, h, x), t->epsilon);
}

value *transformer_layers(builder *b, scope body, const transformer *t, const layer_names *names,
                          value *x, value *bias)
{
    for (int64_t i = 0; i < t->layers && weights_complete(b); i++) {
        scope layer = scope_in(b, body, "%s.%" PRId64, names->layers, i);
        x = post_norm_layer(b, layer, t, names, x, bias);
    }
    return x;
}
