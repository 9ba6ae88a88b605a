#include "checkpoint/layout.h"

#include "base/buffer.h"
#include "base/text.h"
#include "checkpoint/adapter.h"
#include "os/path.h"

/* Early sentence-transformers kept the encoder in 0_Transformer/, beside a config.json that held
 * only a version. */
static void find_encoder(source *s)
{
    const char *path = source_find(s, "config.json");
    json config = path ? json_load(s->memory, path, s->err) : (json){0};
    if (path && !(json_kind_of(config) == JSON_OBJECT && json_has(config, "__version__") &&
                  !json_has(config, "model_type")))
        return;
    path = source_find(s, "modules.json");
    json modules = path ? json_load(s->memory, path, s->err) : (json){0};
    const char *folder = json_as_string(json_get(json_at(modules, 0), "path"), "");
    const char *name = folder[0] ? path_join(s->memory, folder, "config.json") : NULL;
    if (name && source_find(s, name))
        s->encoder = folder;
}

bool layout_discover(source *s)
{
    if (!s->discovered && !adapter_open(s))
        find_encoder(s);
    s->discovered = true;
    return !failed(s->err);
}

json layout_config(source *s)
{
    if (!layout_discover(s))
        return (json){0};
    json config = s->adapter ? adapter_model_config(s) : source_stored_json(s, "config.json");
    if (!json_present(config))
        layout_refuse_trainer_output(s);
    return config;
}

void layout_refuse_trainer_output(source *s)
{
    string_list names = {0};
    error ignored = {0};
    if (s->hub || !folder_list(s->memory, s->home, &names, &ignored))
        return;
    buffer list = {0};
    const char *last = NULL;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        const char *path = path_join(s->memory, s->home, name);
        if (!path || !text_starts_with(name, "checkpoint-") || !path_is_folder(path))
            continue;
        buffer_list_item(&list, name);
        /* The names are sorted as text, in which 1000 comes before 500. */
        if (!last || strlen(path) >= strlen(last))
            last = path;
    }
    if (last)
        error_set(s->err, ERROR_NOT_FOUND,
                  "%s holds no model itself, only a Trainer's checkpoints: %s\n"
                  "Give one of them, such as %s.",
                  s->label, buffer_text(&list), last);
    buffer_free(&list);
}
