#include "checkpoint/config.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/text.h"

json config_load(source *s)
{
    json config = source_json(s, "config.json");
    if (!json_present(config))
        source_lacks(s, "config.json",
                     "Give a folder that save_pretrained() wrote, or a model on the hub.");
    else if (json_kind_of(config) != JSON_OBJECT)
        json_complain(config, ERROR_INPUT, "should hold an object");
    return config;
}

int64_t config_size(json config, const char *key, int64_t fallback)
{
    json entry = json_get(config, key);
    int64_t size = json_as_int(entry, fallback);
    if (size >= 1 && size <= INT32_MAX)
        return size;
    if (json_present(json_need(config, key)))
        json_complain(entry, ERROR_INPUT, "is %" PRId64 ", which is not a possible size", size);
    return 1;
}

int64_t config_layers(json config, const char *key, int64_t fallback)
{
    int64_t layers = config_size(config, key, fallback);
    if (layers <= MOST_LAYERS)
        return layers;
    json_complain(json_get(config, key), ERROR_UNSUPPORTED, "is more than the limit of %d layers",
                  MOST_LAYERS);
    return 1;
}

int64_t config_size_or_none(json config, const char *key)
{
    return json_as_int(json_get(config, key), 0) > 0 ? config_size(config, key, 1) : 0;
}

size_t config_choice(json config, const char *key, const char *const *choices)
{
    json entry = json_get(config, key);
    const char *found = json_as_string(entry, choices[0]);
    for (size_t i = 0; choices[i]; i++) {
        if (text_equal(found, choices[i]))
            return i;
    }
    buffer known = {0};
    for (size_t i = 0; choices[i]; i++)
        buffer_list_item(&known, choices[i]);
    json_complain(entry, ERROR_UNSUPPORTED, "is \"%s\", which is not supported\nSupported: %s.",
                  found, buffer_text(&known));
    buffer_free(&known);
    return 0;
}

float config_epsilon(json config, const char *key, double fallback)
{
    json entry = json_get(config, key);
    double epsilon = json_as_number(entry, fallback);
    if (!(epsilon >= 0 && epsilon <= 1e6)) {
        json_complain(entry, ERROR_INPUT, "is %g, but should be a small positive number", epsilon);
        return 1;
    }
    return (float)epsilon;
}

void config_require_bool(json config, const char *key, bool implemented)
{
    json entry = json_get(config, key);
    if (json_as_bool(entry, implemented) != implemented)
        json_complain(entry, ERROR_UNSUPPORTED, "is %s, which is not supported",
                      implemented ? "false" : "true");
}

void config_require_string(json config, const char *key, const char *implemented)
{
    config_choice(config, key, TEXTS(implemented));
}

void config_require_empty(json config, const char *key)
{
    json entry = json_get(config, key);
    if (json_count(entry) > 0)
        json_complain(entry, ERROR_UNSUPPORTED, "is set, which is not supported");
}

int64_t config_label_count(json config)
{
    size_t named = json_count(json_get(config, "id2label"));
    return named > 0
               ? (int64_t)named
               : config_size(config, json_has(config, "num_labels") ? "num_labels" : "_num_labels",
                             2);
}

const char *config_label(arena *memory, json config, size_t index)
{
    char key[24];
    snprintf(key, sizeof key, "%zu", index);
    json names = json_get(config, "id2label");
    json name = json_kind_of(names) == JSON_ARRAY ? json_at(names, index) : json_get(names, key);
    if (json_kind_of(name) == JSON_STRING)
        return json_as_string(name, "");
    /* People also name their classes with numbers and booleans. */
    if (json_kind_of(name) == JSON_NUMBER)
        return arena_printf(memory, "%.15g", json_as_number(name, 0));
    if (json_kind_of(name) == JSON_BOOL)
        return json_as_bool(name, false) ? "True" : "False";
    return arena_printf(memory, "LABEL_%zu", index);
}

/* Transformers 5 saves a processor's parts inside its own file. */
json preprocessor_load(source *s)
{
    json own = source_json(s, "preprocessor_config.json");
    json whole = source_json(s, "processor_config.json");
    if (json_has(whole, "feature_extractor"))
        return json_get(whole, "feature_extractor");
    return json_has(whole, "image_processor") ? json_get(whole, "image_processor") : own;
}
