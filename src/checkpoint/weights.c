#include "checkpoint/weights.h"

#include "base/checked.h"
#include "base/text.h"
#include "checkpoint/adapter.h"
#include "checkpoint/layout.h"
#include "checkpoint/safetensors.h"
#include "checkpoint/torch.h"
#include "os/path.h"

enum { MOST_WEIGHTS = 100000, LONGEST_NAME = 1024 };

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

/* DataParallel puts "module." before every name, and torch.compile "_orig_mod." wherever it was
 * applied. */
static const char *unwrapped_name(arena *memory, const char *saved)
{
    static const char parallel[] = "module.";
    static const char compiled[] = "_orig_mod.";
    char *name = arena_strdup(memory, saved);
    if (!name)
        return NULL;
    for (char *at = strstr(name, compiled); at; at = strstr(at, compiled))
        memmove(at, at + strlen(compiled), strlen(at + strlen(compiled)) + 1);
    while (text_starts_with(name, parallel))
        name += strlen(parallel);
    return name;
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
    if (strlen(name) > LONGEST_NAME)
        return fail(err, ERROR_UNSUPPORTED,
                    "%s: a weight's name is longer than the limit of %d bytes", origin,
                    LONGEST_NAME);
    if (index->all.count == MOST_WEIGHTS)
        return fail(err, ERROR_UNSUPPORTED, "%s has more than the limit of %d weights",
                    index->source->label, MOST_WEIGHTS);
    stored_weight *added = arena_new(memory, stored_weight, 1);
    name = unwrapped_name(memory, name);
    name = name ? modern_name(memory, prefix, name) : NULL;
    if (!t || !added || !name)
        return fail_memory(err);
    if (weights_find(index, name))
        return fail(err, ERROR_INPUT, "%s holds the weight %s twice", index->source->label, name);
    *added = (stored_weight){.name = name, .tensor = t, .origin = origin};
    return (map_put(memory, &index->by_name, name, added) &&
            array_push(memory, &index->all, added)) ||
           fail_memory(err);
}

bool weights_load_file(weight_index *index, const char *path, const char *prefix)
{
    source *s = index->source;
    const file *opened = file_open(s->memory, path, s->err);
    if (!opened || !array_push(s->memory, &index->files, opened))
        return fail_memory(s->err);
    size_t first = index->all.count;
    bool ok = (text_ends_with(path, ".safetensors") ? safetensors_read : torch_read)(index, opened,
                                                                                     prefix);
    index->bytes.stored += opened->size;
    for (size_t i = first; ok && i < index->all.count; i++)
        ok = expansion_add(&index->bytes, tensor_bytes(index->all.items[i]->tensor), path, s->err);
    return ok;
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
        const char *path = source_find_listed(s, name, list_path);
        if (!path)
            return source_lacks(s, name, "Its index of shards lists that file.");
        if (!map_put(s->memory, &loaded, name, index))
            return fail_memory(s->err);
        weights_load_file(index, path, "");
    }
    return !failed(s->err);
}

/* On the hub, asking for a file would download it, so only a folder is searched. */
static bool report_no_weights(source *s)
{
    static const struct {
        const char *name, *framework, *argument;
    } foreign[] = {
        {"tf_model.h5", "TensorFlow", "from_tf"},
        {"tf_model.h5.index.json", "TensorFlow", "from_tf"},
        {"model.ckpt.index", "TensorFlow", "from_tf"},
        {"bert_model.ckpt.index", "TensorFlow", "from_tf"},
        {"flax_model.msgpack", "Flax", "from_flax"},
        {"flax_model.msgpack.index.json", "Flax", "from_flax"},
    };
    for (size_t i = 0; !s->hub && i < COUNT_OF(foreign); i++) {
        if (source_find(s, foreign[i].name))
            return fail(s->err, ERROR_UNSUPPORTED,
                        "%s has only %s weights (%s), which cannot be read\n"
                        "Load it in Transformers 4 with %s=True, and call save_pretrained().",
                        s->label, foreign[i].framework, foreign[i].name, foreign[i].argument);
    }
    layout_refuse_trainer_output(s);
    return source_lacks(s, "model.safetensors or pytorch_model.bin",
                        "If its weights are for TensorFlow or Flax, or have another name, load it "
                        "in Transformers and call save_pretrained().");
}

bool weights_load(weight_index *index)
{
    static const char *const names[] = {"model.safetensors", "model.safetensors.index.json",
                                        "pytorch_model.bin", "pytorch_model.bin.index.json"};
    source *s = index->source;
    if (!layout_discover(s))
        return false;
    if (s->adapter)
        return adapter_merge(index);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *path = source_find(s, names[i]);
        if (path)
            return text_ends_with(path, ".json") ? load_shards(index, path)
                                                 : weights_load_file(index, path, "");
    }
    return report_no_weights(s);
}

bool weights_load_module(weight_index *index, const char *subfolder)
{
    source *s = index->source;
    const char *name = path_join(s->memory, subfolder, "model.safetensors");
    const char *older_name = path_join(s->memory, subfolder, "pytorch_model.bin");
    const char *prefix = arena_printf(s->memory, "%s.", subfolder);
    if (!name || !older_name || !prefix)
        return fail_memory(s->err);
    const char *path = source_side_file(s, name);
    if (!path)
        path = source_side_file(s, older_name);
    return path ? weights_load_file(index, path, prefix)
                : source_lacks(s, name, "modules.json lists that module.");
}
