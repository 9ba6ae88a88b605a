#include "tasks/sentence_modules.h"

#include "base/text.h"
#include "checkpoint/config.h"
#include "nn/activation.h"
#include "nn/layers.h"
#include "nn/pooling.h"

/* In the order in which sentence-transformers joins them. */
static const struct pooling_mode {
    const char *name, *old_key;
    pooling *build;
} modes[] = {
    {"cls", "pooling_mode_cls_token", nn_pool_first},
    {"max", "pooling_mode_max_tokens", nn_pool_max},
    {"mean", "pooling_mode_mean_tokens", nn_pool_mean},
    {"mean_sqrt_len_tokens", "pooling_mode_mean_sqrt_len_tokens", nn_pool_mean_sqrt},
    {"weightedmean", "pooling_mode_weightedmean_tokens", nn_pool_weighted_mean},
    {"lasttoken", "pooling_mode_lasttoken", nn_pool_last},
};

/* Python's module paths move between releases; the class's own name does not. */
static const char *class_name(json qualified)
{
    const char *name = json_as_string(qualified, "");
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

static json module_config(builder *b, const char *folder)
{
    source *s = b->weights->source;
    const char *name = build_text(b, "%s/config.json", folder);
    json config = source_json(s, name);
    if (!json_present(config))
        source_lacks(s, name, "modules.json lists that module.");
    return config;
}

static pooling *mode_named(json name)
{
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        if (text_equal(json_as_string(name, ""), modes[i].name))
            return modes[i].build;
    }
    json_complain(name, ERROR_UNSUPPORTED, "is \"%s\", which is not a known kind of pooling",
                  json_as_string(name, ""));
    return nn_pool_mean;
}

static value *build_pooling(builder *b, json config, value *hidden, value *mask)
{
    value *parts[COUNT_OF(modes)];
    size_t count = 0;
    config_require_bool(config, "include_prompt", true); /* the graph cannot tell where one ends */
    json named = json_get(config, "pooling_mode");
    if (json_kind_of(named) == JSON_STRING)
        return mode_named(named)(b, hidden, mask);
    if (json_count(named) > COUNT_OF(modes))
        json_complain(named, ERROR_INPUT, "repeats a kind of pooling");
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        if (i < json_count(named))
            parts[count++] = mode_named(json_at(named, i))(b, hidden, mask);
        else if (!json_present(named) && json_as_bool(json_get(config, modes[i].old_key), false))
            parts[count++] = modes[i].build(b, hidden, mask);
    }
    return count > 0 ? op_concat(b, (value_list){parts, count}, -1) : nn_pool_mean(b, hidden, mask);
}

static value *activate(builder *b, json name, value *x)
{
    const char *kind = json_present(name) ? class_name(name) : "Tanh";
    if (text_equal(kind, "Tanh"))
        return nn_tanh(b, x);
    if (text_equal(kind, "ReLU"))
        return nn_relu(b, x);
    if (text_equal(kind, "GELU"))
        return nn_gelu(b, x);
    if (text_equal(kind, "Sigmoid"))
        return op_unary(b, "Sigmoid", x);
    if (!text_equal(kind, "Identity"))
        json_complain(name, ERROR_UNSUPPORTED, "is %s, which is not supported", kind);
    return x;
}

static value *build_dense(builder *b, const char *folder, value *x)
{
    json config = module_config(b, folder);
    config_require_string(config, "module_input_name", "sentence_embedding");
    config_require_string(config, "module_output_name", "sentence_embedding");
    config_require_bool(config, "use_residual", false);
    weights_load_module(b->weights, folder);
    int64_t width = config_size(config, "out_features", 0);
    bool bias = json_as_bool(json_get(config, "bias"), true);
    x = nn_linear_maybe_bias(b, (scope){folder}, "linear", x, width, bias);
    return activate(b, json_get(config, "activation_function"), x);
}

bool sentence_modules_present(source *s)
{
    json modules = source_json(s, "modules.json");
    for (size_t i = 0; i < json_count(modules); i++) {
        if (text_equal(class_name(json_get(json_at(modules, i), "type")), "Pooling"))
            return true;
    }
    return false;
}

value *sentence_modules_build(builder *b, value *hidden, value *mask)
{
    source *s = b->weights->source;
    if (!sentence_modules_present(s))
        return NULL;
    json modules = source_json(s, "modules.json");
    value *x = NULL;
    for (size_t i = 1; i < json_count(modules) && !failed(b->err); i++) {
        json type = json_need(json_at(modules, i), "type");
        const char *kind = class_name(type);
        const char *folder = json_as_string(json_get(json_at(modules, i), "path"), "");
        b->module = folder;
        if (!x && text_equal(kind, "Pooling"))
            x = build_pooling(b, module_config(b, folder), hidden, mask);
        else if (x && text_equal(kind, "Dense"))
            x = build_dense(b, folder, x);
        else if (x && text_equal(kind, "Normalize"))
            x = nn_normalize(b, x);
        else if (!text_equal(kind, "Dropout"))
            json_complain(type, ERROR_UNSUPPORTED, "is a %s module, which is not supported there",
                          kind);
    }
    source_side_file(s, "sentence_bert_config.json");
    source_side_file(s, "config_sentence_transformers.json");
    return x;
}

json sentence_modules_settings(source *s)
{
    static const char *const names[] = {
        "sentence_bert_config.json",       "sentence_roberta_config.json",
        "sentence_distilbert_config.json", "sentence_camembert_config.json",
        "sentence_albert_config.json",     "sentence_xlm-roberta_config.json",
    };
    json settings = {0};
    for (size_t i = 0; i < COUNT_OF(names) && !json_present(settings); i++)
        settings = source_json(s, names[i]);
    return settings;
}

int64_t sentence_modules_length(source *s)
{
    json settings = sentence_modules_present(s) ? sentence_modules_settings(s) : (json){0};
    const char *key = json_has(settings, "tokenizer_args") ? "tokenizer_args" : "processor_kwargs";
    json stated = json_get(json_get(settings, key), "model_max_length");
    return json_as_int(json_present(stated) ? stated : json_get(settings, "max_seq_length"), 0);
}

void sentence_modules_gather(source *s)
{
    json modules = source_json(s, "modules.json");
    if (!json_present(modules))
        return;
    sentence_modules_settings(s);
    source_side_file(s, "config_sentence_transformers.json");
    for (size_t i = 1; i < json_count(modules); i++) {
        json module = json_at(modules, i);
        const char *folder = json_as_string(json_get(module, "path"), "");
        if (!folder[0] || text_equal(class_name(json_get(module, "type")), "Normalize"))
            continue;
        const char *name = arena_printf(s->memory, "%s/config.json", folder);
        if (name)
            source_side_file(s, name);
        else
            no_memory(s->err);
    }
}
