#include "models/family.h"

#include "base/text.h"
#include "checkpoint/config.h"
#include "nn/layers.h"

static const family *const families[] = {
    &family_bert,       &family_distilbert, &family_roberta,    &family_xlm_roberta,
    &family_camembert,  &family_deberta_v2, &family_mobilebert, &family_mpnet,
    &family_modernbert, &family_electra,    &family_albert,     &family_vit,
    &family_dinov2,     &family_resnet,     &family_wav2vec2,   &family_hubert,
};

const family *family_at(size_t index)
{
    return index < COUNT_OF(families) ? families[index] : NULL;
}

value *encoder_tag(builder *b, const encoder *e, const char *name, value *hidden, int64_t width)
{
    if (e->family->tag)
        return e->family->tag(b, e, hidden, width);
    return nn_linear(b, SCOPE_ROOT, name, hidden, width);
}

const char *config_class_name(json config)
{
    return json_as_string(json_at(json_get(config, "architectures"), 0), "");
}

static const family *family_of_class(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        if (!text_starts_with(name, families[i]->class_prefix))
            continue;
        const char *rest = name + strlen(families[i]->class_prefix);
        if (text_equal(rest, "Model") || text_starts_with(rest, "For"))
            return families[i];
    }
    return NULL;
}

/* Google's own BERT configs are older than "model_type". RoBERTa, whose weights have the same
 * names, has one token type and a key for its padding. */
static bool is_googles_bert(json config)
{
    return config_class_name(config)[0] == '\0' && json_has(config, "num_hidden_layers") &&
           json_as_int(json_get(config, "type_vocab_size"), 0) >= 2 &&
           json_as_int(json_get(config, "pad_token_id"), 0) == 0;
}

static const family *find_family(json config, const char *model_type)
{
    if (!model_type)
        return is_googles_bert(config) ? &family_bert : family_of_class(config_class_name(config));
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        if (text_equal(model_type, families[i]->model_type))
            return families[i];
    }
    return NULL;
}

modality config_modality(json config)
{
    const family *f = find_family(config, json_as_string(json_get(config, "model_type"), NULL));
    return f ? f->modality : MODALITY_TEXT;
}

static void refuse(json config, const char *model_type, const char *label, error *err)
{
    buffer known = {0};
    for (size_t i = 0; i < COUNT_OF(families); i++)
        buffer_list_item(&known, families[i]->model_type);
    if (!model_type)
        error_set(err, ERROR_INPUT,
                  "%s: config.json has no \"model_type\"\nAdd the right one, if it is among %s.",
                  label, buffer_text(&known));
    else
        error_set(err, ERROR_UNSUPPORTED,
                  "%s is a \"%s\" model, an architecture that is not supported\n%sSupported: %s. "
                  "For any other, save it with torch.export and convert the .pt2 file, or call "
                  "onnxpress.export(model, inputs, out) in Python.",
                  label, model_type,
                  json_has(config, "auto_map")
                      ? "It brings its own code (auto_map), which is never run. "
                      : "",
                  buffer_text(&known));
    buffer_free(&known);
}

const family *family_of(json config, const char *label, error *err)
{
    const char *model_type = json_as_string(json_get(config, "model_type"), NULL);
    const family *found = find_family(config, model_type);
    if (!found) {
        refuse(config, model_type, label, err);
        return NULL;
    }
    config_require_bool(config, "is_decoder", false);
    config_require_bool(config, "add_cross_attention", false);
    config_require_empty(config, "pruned_heads");
    config_require_empty(config, "quantization_config");
    found->limits(config);
    return failed(err) ? NULL : found;
}
