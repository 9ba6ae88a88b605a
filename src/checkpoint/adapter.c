/* Opening an adapter: its options, its base and its tensors. */
#include "checkpoint/adapter.h"

#include "base/text.h"
#include "checkpoint/layout.h"
#include "os/path.h"

#define MERGE_IN_PEFT \
    "\nLoad it in PEFT, call merge_and_unload() and save_pretrained(), and convert that."

/* Options that are implemented, that only say which tensors were saved, or that matter only to
 * training. PEFT keeps adding variants of LoRA, so any other must be off. PEFT itself overrides
 * fan_in_fan_out by the kind of layer. */
static const char *const understood[] = {"alpha_pattern",
                                         "auto_mapping",
                                         "base_model_name_or_path",
                                         "bias",
                                         "corda_config",
                                         "eva_config",
                                         "exclude_modules",
                                         "fan_in_fan_out",
                                         "inference_mode",
                                         "init_lora_weights",
                                         "layers_pattern",
                                         "layers_to_transform",
                                         "loftq_config",
                                         "lora_alpha",
                                         "lora_bias",
                                         "lora_dropout",
                                         "megatron_core",
                                         "merge_weights",
                                         "modules_to_save",
                                         "peft_type",
                                         "peft_version",
                                         "qalora_group_size",
                                         "r",
                                         "rank_pattern",
                                         "revision",
                                         "runtime_config",
                                         "target_modules",
                                         "task_type",
                                         "use_rslora",
                                         NULL};

static bool is_off(json option)
{
    switch (json_kind_of(option)) {
    case JSON_BOOL:
        return !json_as_bool(option, false);
    case JSON_NUMBER:
        return json_as_number(option, 0) == 0;
    case JSON_STRING:
        return false;
    default:
        return json_count(option) == 0;
    }
}

static bool check_options(json settings)
{
    json type = json_need(settings, "peft_type");
    if (!text_equal(json_as_string(type, "LORA"), "LORA"))
        json_complain(type, ERROR_UNSUPPORTED, "is %s, but only LORA is supported" MERGE_IN_PEFT,
                      json_as_string(type, ""));
    /* The other ways to start, such as PiSSA, also change the base's weights. */
    json start = json_get(settings, "init_lora_weights");
    if (json_kind_of(start) == JSON_STRING &&
        !text_in(json_as_string(start, ""), TEXTS("gaussian", "eva", "orthogonal")))
        json_complain(start, ERROR_UNSUPPORTED, "is %s, which is not supported" MERGE_IN_PEFT,
                      json_as_string(start, ""));
    for (json_member m = json_first(settings); m.key; m = json_next(m)) {
        if (!text_in(m.key, understood) && !is_off(m.value))
            json_complain(m.value, ERROR_UNSUPPORTED,
                          "is set, which is not supported" MERGE_IN_PEFT);
    }
    return settings.document && !failed(settings.document->err);
}

static const char *find_weights(source *s)
{
    const char *path = source_find(s, "adapter_model.safetensors");
    return path ? path : source_find(s, "adapter_model.bin");
}

bool adapter_open(source *s)
{
    const char *path = source_find(s, "adapter_config.json");
    /* A merged model can keep the settings of the adapter that it once was. */
    if (!path || (!find_weights(s) && source_find(s, "config.json")))
        return false;
    s->adapter = arena_new(s->memory, adapter, 1);
    if (!s->adapter)
        return fail_memory(s->err);
    *s->adapter = (adapter){.settings = json_load(s->memory, path, s->err), .trained.source = s};
    return true;
}

/* A folder as PEFT would find it, else one relative to the adapter, else a model on the hub. An
 * adapter from the hub may name only the last, or a stranger could have any folder converted. */
static const char *base_name(source *s, const char *name, const char *revision)
{
    if (!s->hub && path_is_folder(name))
        return name;
    const char *beside = path_join(s->memory, s->home, name);
    if (!beside || (!s->hub && path_is_folder(beside)))
        return beside;
    return arena_printf(s->memory, "%s%s%s%s", s->hub && !strstr(name, "://") ? "hf://" : "", name,
                        revision[0] ? "@" : "", revision);
}

static source *open_base(source *s, const char *name, const char *revision)
{
    const char *full_name = base_name(s, name, revision);
    source *base =
        full_name ? source_open(s->memory, full_name, s->listener, s->err) : no_memory(s->err);
    if (base && layout_discover(base) && base->adapter)
        error_set(s->err, ERROR_UNSUPPORTED,
                  "the base of %s, %s, is itself an adapter" MERGE_IN_PEFT, s->label, name);
    if (s->err->kind == ERROR_NOT_FOUND) {
        error cause = *s->err;
        error_clear(s->err);
        error_set(s->err, cause.kind,
                  "%s is an adapter whose base cannot be found: %s\nSet base_model_name_or_path in "
                  "adapter_config.json to the base's folder or hub id. %s",
                  s->label, cause.message, cause.hint);
    }
    return failed(s->err) ? NULL : base;
}

source *adapter_base(source *s)
{
    adapter *a = s->adapter;
    if (a->base)
        return a->base;
    const char *name = json_as_string(json_get(a->settings, "base_model_name_or_path"), "");
    const char *revision = json_as_string(json_get(a->settings, "revision"), "");
    if (!name[0])
        error_set(s->err, ERROR_INPUT,
                  "%s is an adapter that does not name its base\nSet base_model_name_or_path in "
                  "adapter_config.json to the base's folder or hub id.",
                  s->label);
    a->base = failed(s->err) ? NULL : open_base(s, name, revision);
    return a->base;
}

/* Removes the parts that PEFT's wrappers add to a name. */
static const char *model_name(arena *memory, const char *saved)
{
    static const char outer[] = "base_model.model.";
    char *name = arena_strdup(memory, saved + (text_starts_with(saved, outer) ? strlen(outer) : 0));
    const char *const *parts = TEXTS(".modules_to_save", ".base_layer", ".default");
    for (; name && *parts; parts++) {
        char *at = strstr(name, *parts);
        const char *rest = at ? at + strlen(*parts) : NULL;
        if (rest && (*rest == '.' || *rest == '\0'))
            memmove(at, rest, strlen(rest) + 1);
    }
    return name;
}

const weight_index *adapter_weights(source *s)
{
    weight_index *trained = &s->adapter->trained;
    if (trained->files.count > 0 || !check_options(s->adapter->settings))
        return failed(s->err) ? NULL : trained;
    const char *path = find_weights(s);
    if (!path)
        source_lacks(s, "adapter_model.safetensors",
                     "Its adapter_config.json calls for that file, or adapter_model.bin.");
    weight_index saved = {.source = s};
    if (!path || !weights_load_file(&saved, path, ""))
        return NULL;
    trained->files = saved.files;
    for (size_t i = 0; i < saved.all.count && !failed(s->err); i++) {
        const stored_weight *w = saved.all.items[i];
        const char *name = model_name(s->memory, w->name);
        if (!name)
            return no_memory(s->err);
        /* With trained biases, a head's is saved again, as is that of its untrained original. */
        if (!strstr(name, ".original_module.") && !weights_find(trained, name))
            weights_add(trained, "", name, w->tensor, w->origin);
    }
    return failed(s->err) ? NULL : trained;
}
