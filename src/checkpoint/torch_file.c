#include "checkpoint/torch_file.h"

#include <inttypes.h>

#include "base/checked.h"
#include "base/text.h"

#define GET_AGAIN "\nThe download or copy was probably interrupted. Get the file again."

/* The only globals that a file may name. None is ever called. */
static const char *const allowed[] = {
    "collections.OrderedDict",
    "torch._utils._rebuild_tensor",
    "torch._utils._rebuild_tensor_v2",
    "torch._utils._rebuild_parameter",
    "torch._utils._rebuild_parameter_with_state",
    "torch._tensor._rebuild_from_type_v2",
    "torch.Tensor",
    "torch.Size",
    "torch.FloatStorage",
    "torch.HalfStorage",
    "torch.BFloat16Storage",
    "torch.DoubleStorage",
    "torch.LongStorage",
    "torch.IntStorage",
    "torch.ShortStorage",
    "torch.CharStorage",
    "torch.ByteStorage",
    "torch.BoolStorage",
    NULL,
};

/* The items of a storage's persistent id. Only the older format has the last. */
enum { ID_CLASS = 1, ID_KEY = 2, ID_COUNT = 4, ID_VIEW = 5 };

static dtype storage_type(const pickled *id)
{
    static const struct {
        const char *name;
        dtype type;
    } types[] = {
        {"torch.FloatStorage", DTYPE_FLOAT32},     {"torch.HalfStorage", DTYPE_FLOAT16},
        {"torch.BFloat16Storage", DTYPE_BFLOAT16}, {"torch.DoubleStorage", DTYPE_FLOAT64},
        {"torch.LongStorage", DTYPE_INT64},        {"torch.IntStorage", DTYPE_INT32},
        {"torch.ShortStorage", DTYPE_INT16},       {"torch.CharStorage", DTYPE_INT8},
        {"torch.ByteStorage", DTYPE_UINT8},        {"torch.BoolStorage", DTYPE_BOOL},
    };
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (text_equal(pickle_at(id, ID_CLASS)->text, types[i].name))
            return types[i].type;
    }
    return DTYPE_UNKNOWN;
}

static bool bad_storage(const torch_file *f, const char *key)
{
    return fail(f->err, ERROR_INPUT,
                "%s is damaged: the storage \"%s\" is missing or has the wrong size\n"
                "Get the file again.",
                f->stored->path, key);
}

static bool refuse_big_endian(const torch_file *f)
{
    return fail(f->err, ERROR_UNSUPPORTED,
                "%s was saved on a big-endian machine\n"
                "Load it in Transformers and call save_pretrained().",
                f->stored->path);
}

/* NULL on failure. */
static const pickled *next_pickle(const torch_file *f, pickle_input *in)
{
    const pickled *value = pickle_read(in, f->memory, f->err);
    if (in->refused && in->refused_at_root)
        error_set(f->err, ERROR_UNSUPPORTED,
                  "%s holds a whole pickled %s, not a state dict\n"
                  "Loading it would run code. If you trust it, load it in Python and call "
                  "save_pretrained().",
                  f->stored->path, in->refused);
    else if (in->refused)
        error_set(f->err, ERROR_UNSUPPORTED,
                  "%s refers to %s, which is no part of plain weights\n"
                  "Nothing in it was run. If you trust it, load it in Python and call "
                  "save_pretrained().",
                  f->stored->path, in->refused);
    return value;
}

static const zip_member *find_member(const torch_file *f, const char *folder, const char *name)
{
    const char *path = arena_printf(f->memory, "%s%s%s", f->folder, folder, name);
    return path ? zip_find(&f->zip, path) : no_memory(f->err);
}

static bool open_archive(torch_file *f)
{
    static const char pickle_name[] = "data.pkl";
    if (!zip_open(&f->zip, f->memory, f->stored, f->err))
        return false;
    const zip_member *data = NULL;
    for (size_t i = 0; !data && i < f->zip.members.count; i++) {
        const char *name = f->zip.members.items[i]->name;
        const char *slash = strchr(name, '/');
        if (text_equal(slash ? slash + 1 : name, pickle_name))
            data = f->zip.members.items[i];
    }
    if (!data)
        return fail(f->err, ERROR_INPUT,
                    "%s is a zip archive, but not one that torch.save wrote: it has no %s\n"
                    "If it is a zipped checkpoint, unpack it.",
                    f->stored->path, pickle_name);
    f->folder = arena_strndup(f->memory, data->name, strlen(data->name) - strlen(pickle_name));
    pickle_input in = {.source = f->stored, .allowed = allowed};
    if (!f->folder || !zip_locate(&f->zip, data, &in.offset, f->err))
        return fail_memory(f->err);
    const zip_member *order = find_member(f, "", "byteorder");
    if (order && order->size == strlen("big"))
        return refuse_big_endian(f);
    in.end = in.offset + data->size;
    f->root = next_pickle(f, &in);
    return f->root != NULL;
}

typedef struct placed_storage {
    uint64_t offset, bytes;
} placed_storage;

/* Each storage is a count and then the elements, in the order of `keys`. Only the pickle says how
 * large an element is. */
static bool place_storages(torch_file *f, const pickle_input *in, const pickled *keys, uint64_t at)
{
    map ids = {0};
    for (size_t i = 0; i < in->persistent.count; i++) {
        pickled *id = in->persistent.items[i];
        if (!map_put(f->memory, &ids, pickle_at(id, ID_KEY)->text, id))
            return fail_memory(f->err);
    }
    for (size_t i = 0; i < keys->items.count; i++) {
        const char *key = pickle_at(keys, i)->text;
        const pickled *id = map_get(&ids, key);
        placed_storage *place = arena_new(f->memory, placed_storage, 1);
        if (!place || !map_put(f->memory, &f->offsets, key, place))
            return fail_memory(f->err);
        if (!id)
            return bad_storage(f, key);
        uint64_t count = 0;
        place->offset = at + sizeof count;
        if (place->offset > f->stored->size ||
            !file_read(f->stored, at, &count, sizeof count, f->err) ||
            !checked_mul(count, dtype_size(storage_type(id)), &place->bytes) ||
            place->bytes > f->stored->size - place->offset)
            return fail(f->err, ERROR_INPUT,
                        "%s is truncated: it has %" PRIu64
                        " bytes, but its tensors go on" GET_AGAIN,
                        f->stored->path, f->stored->size);
        at = place->offset + place->bytes;
    }
    return true;
}

static bool open_pickles(torch_file *f)
{
    enum { MAGIC, VERSION, MACHINE, ROOT, KEYS, PARTS };
    const pickled *parts[PARTS];
    pickle_input in = {.source = f->stored, .end = f->stored->size, .allowed = allowed};
    for (int i = 0; i < PARTS; i++) {
        parts[i] = next_pickle(f, &in);
        if (!parts[i])
            return false;
    }
    const pickled *little_endian = pickle_get(parts[MACHINE], "little_endian");
    if (little_endian->kind == PICKLE_INTEGER && !little_endian->integer)
        return refuse_big_endian(f);
    f->root = parts[ROOT];
    return place_storages(f, &in, parts[KEYS], in.offset);
}

bool torch_file_open(torch_file *f, arena *memory, const file *stored, error *err)
{
    /* A pickled number. What comes before it depends on the protocol. */
    static const char magic[] = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";
    *f = (torch_file){.stored = stored, .memory = memory, .err = err};
    char start[32];
    if (stored->size < sizeof start)
        return fail(err, ERROR_INPUT, "%s is truncated: it has only %" PRIu64 " bytes" GET_AGAIN,
                    stored->path, stored->size);
    if (!file_read(stored, 0, start, sizeof start, err))
        return false;
    if (memcmp(start, "PK\3\4", 4) == 0)
        return open_archive(f);
    if (memmem(start, sizeof start, magic, sizeof magic - 1))
        return open_pickles(f);
    return fail(err, ERROR_INPUT, "%s is not a file that torch.save wrote", stored->path);
}

static bool find_storage(const torch_file *f, const char *key, placed_storage *place)
{
    if (!f->folder) {
        const placed_storage *known = map_get(&f->offsets, key);
        if (known)
            *place = *known;
        return known != NULL;
    }
    const zip_member *member = find_member(f, "data/", key);
    place->bytes = member ? member->size : 0;
    return member && zip_locate(&f->zip, member, &place->offset, f->err);
}

bool torch_file_storage(const torch_file *f, const pickled *id, torch_storage *found)
{
    const char *key = pickle_at(id, ID_KEY)->text;
    dtype type = storage_type(id);
    placed_storage place = {0};
    if (id->kind != PICKLE_PERSISTENT || type == DTYPE_UNKNOWN || !find_storage(f, key, &place))
        return bad_storage(f, key);
    /* Before PyTorch 0.4, a storage could itself be a view: (key, first, count). */
    const pickled *view = pickle_at(id, ID_VIEW);
    uint64_t first = (uint64_t)pickle_at(view, 1)->integer;
    uint64_t count =
        (uint64_t)(view->kind == PICKLE_NONE ? pickle_at(id, ID_COUNT) : pickle_at(view, 2))
            ->integer;
    uint64_t room = place.bytes / dtype_size(type);
    if (first > room || count > room - first)
        return bad_storage(f, key);
    *found = (torch_storage){type, place.offset + first * dtype_size(type), count};
    return true;
}
