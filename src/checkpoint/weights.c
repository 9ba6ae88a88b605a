#include "checkpoint/weights.h"

#include "base/text.h"
#include "checkpoint/safetensors.h"
#include "os/path.h"

stored_weight *weights_find(const weight_index *index, const char *name)
{
    return map_get(&index->by_name, name);
}

bool weights_have_prefix(const weight_index *index, const char *prefix)
{
    for (size_t i = 0; i < index->all.count; i++) {
        if (text_starts_with(index->all.items[i]->name, prefix))
            return true;
    }
    return false;
}

/* Checkpoints that began in TensorFlow call a norm's weight and bias gamma and beta. */
static const char *modern_name(arena *memory, const char *prefix, const char *name)
{
    const char *dot = strrchr(name, '.');
    if (text_ends_with(name, "LayerNorm.gamma"))
        return arena_printf(memory, "%s%.*s.weight", prefix, (int)(dot - name), name);
    if (text_ends_with(name, "LayerNorm.beta"))
        return arena_printf(memory, "%s%.*s.bias", prefix, (int)(dot - name), name);
    return arena_printf(memory, "%s%s", prefix, name);
}

bool weights_add(weight_index *index, const char *prefix, const char *name, const tensor *t,
                 const char *origin)
{
    arena *memory = index->source->memory;
    error *err = index->source->err;
    stored_weight *added = arena_new(memory, stored_weight, 1);
    name = modern_name(memory, prefix, name);
    if (!t || !added || !name)
        return fail_memory(err);
    if (weights_find(index, name))
        return fail(err, ERROR_INPUT, "%s holds the weight %s twice", index->source->label, name);
    *added = (stored_weight){.name = name, .tensor = t, .origin = origin};
    return (map_put(memory, &index->by_name, name, added) &&
            array_push(memory, &index->all, added)) ||
           fail_memory(err);
}

static bool load_file(weight_index *index, const char *path, const char *prefix)
{
    source *s = index->source;
    const file *opened = file_open(s->memory, path, s->err);
    return opened && (array_push(s->memory, &index->files, opened) || fail_memory(s->err)) &&
           safetensors_read(index, opened, prefix);
}

static bool load_shards(weight_index *index, const char *list_path)
{
    source *s = index->source;
    json list = json_need(json_load(s->memory, list_path, s->err), "weight_map");
    map loaded = {0};
    for (json_member m = json_first(list); m.key && !failed(s->err); m = json_next(m)) {
        const char *name = json_as_string(m.value, "");
        if (map_get(&loaded, name))
            continue;
        const char *path = source_find(s, name);
        if (!path)
            return source_lacks(s, name, "Its index of shards lists that file.");
        if (!map_put(s->memory, &loaded, name, index))
            return fail_memory(s->err);
        load_file(index, path, "");
    }
    return !failed(s->err);
}

bool weights_load(weight_index *index)
{
    source *s = index->source;
    const char *path = source_find(s, "model.safetensors");
    if (path)
        return load_file(index, path, "");
    path = source_find(s, "model.safetensors.index.json");
    if (path)
        return load_shards(index, path);
    return source_lacks(s, "model.safetensors",
                        "If its weights are in another format, load it in Transformers and call "
                        "save_pretrained().");
}

bool weights_load_module(weight_index *index, const char *subfolder)
{
    source *s = index->source;
    const char *name = path_join(s->memory, subfolder, "model.safetensors");
    const char *prefix = arena_printf(s->memory, "%s.", subfolder);
    if (!name || !prefix)
        return fail_memory(s->err);
    const char *path = source_side_file(s, name);
    return path ? load_file(index, path, prefix)
                : source_lacks(s, name, "modules.json lists that module.");
}
