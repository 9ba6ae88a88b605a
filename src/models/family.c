#include "models/family.h"

#include "base/text.h"
#include "checkpoint/config.h"

static const family *const families[] = {&family_bert, &family_distilbert};

const family *family_at(size_t index)
{
    return index < COUNT_OF(families) ? families[index] : NULL;
}

static const family *find_family(const char *model_type, const char *label, error *err)
{
    buffer known = {0};
    const family *found = NULL;
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        buffer_list_item(&known, families[i]->model_type);
        if (text_equal(model_type, families[i]->model_type))
            found = families[i];
    }
    if (!model_type)
        error_set(err, ERROR_INPUT,
                  "%s: config.json has no \"model_type\"\nAdd the right one, if it is among %s.",
                  label, buffer_text(&known));
    else if (!found)
        error_set(err, ERROR_UNSUPPORTED,
                  "%s is a \"%s\" model, an architecture that is not supported\nSupported: %s.",
                  label, model_type, buffer_text(&known));
    buffer_free(&known);
    return found;
}

const family *family_of(json config, const char *label, error *err)
{
    const family *found =
        find_family(json_as_string(json_get(config, "model_type"), NULL), label, err);
    if (!found)
        return NULL;
    config_require_bool(config, "is_decoder", false);
    config_require_bool(config, "add_cross_attention", false);
    config_require_empty(config, "pruned_heads");
    config_require_empty(config, "quantization_config");
    found->check(config);
    return failed(err) ? NULL : found;
}
