#include "checkpoint/torch.h"

#include <inttypes.h>

#include "base/checked.h"
#include "base/text.h"
#include "checkpoint/torch_file.h"
#include "tensor/recipes.h"

/* The arguments that rebuild a tensor: (storage, offset, shape, strides, ...). NULL for any other
 * value. */
static const pickled *tensor_arguments(const pickled *value)
{
    if (value->kind == PICKLE_CALL &&
        text_starts_with(value->text, "torch._utils._rebuild_parameter"))
        value = pickle_at(value, 0);
    if (value->kind != PICKLE_CALL)
        return NULL;
    if (text_equal(value->text, "torch._tensor._rebuild_from_type_v2")) /* it had attributes */
        return pickle_at(value, 2);
    return text_starts_with(value->text, "torch._utils._rebuild_tensor") ? value : NULL;
}

/* The arguments of the tensor in a dict's entry that starts at item `at`, if it has a name. */
static const pickled *named_tensor(const pickled *dict, size_t at)
{
    return pickle_at(dict, at)->kind == PICKLE_TEXT ? tensor_arguments(pickle_at(dict, at + 1))
                                                    : NULL;
}

/* By its first entries alone, since each of a million keys can lead to the same large dict. */
static bool holds_tensors(const pickled *value)
{
    enum { MOST_SEARCHED = 64 };
    size_t end = min_size(value->items.count / 2, MOST_SEARCHED) * 2;
    for (size_t i = 0; value->kind == PICKLE_DICT && i < end; i += 2) {
        if (named_tensor(value, i))
            return true;
    }
    return false;
}

/* Training loops save {"model_state_dict": ..., "optimizer": ..., "epoch": ...}. */
static const pickled *find_state_dict(const torch_file *f)
{
    static const char *const usual[] = {"state_dict", "model_state_dict", "model", "module"};
    for (size_t i = 0; i < COUNT_OF(usual); i++) {
        if (holds_tensors(pickle_get(f->root, usual[i])))
            return pickle_get(f->root, usual[i]);
    }
    const pickled *found = f->root;
    for (size_t i = 0; f->root->kind == PICKLE_DICT && i < f->root->items.count; i += 2) {
        if (!holds_tensors(pickle_at(f->root, i + 1)))
            continue;
        if (found != f->root) {
            error_set(f->err, ERROR_INPUT,
                      "%s holds several state dicts, \"%s\" among them\nSave only the model's.",
                      f->stored->path, pickle_at(f->root, i)->text);
            return NULL;
        }
        found = pickle_at(f->root, i + 1);
    }
    if (holds_tensors(found))
        return found;
    error_set(f->err, ERROR_INPUT, "%s holds no named weights\nSave the model's state_dict().",
              f->stored->path);
    return NULL;
}

/* A tuple, or a torch.Size of one. */
static const pickled *tuple_of(const pickled *numbers)
{
    return numbers->kind == PICKLE_CALL ? pickle_at(numbers, 0) : numbers;
}

static bool read_extent(const pickled *given, extent *out)
{
    const pickled *numbers = tuple_of(given);
    if (numbers->kind != PICKLE_LIST || numbers->items.count > MAX_RANK)
        return false;
    *out = (extent){.rank = (int)numbers->items.count};
    for (int i = 0; i < out->rank; i++) {
        const pickled *number = pickle_at(numbers, (size_t)i);
        if (number->kind != PICKLE_INTEGER || number->integer < 0)
            return false;
        out->dims[i] = number->integer;
    }
    return true;
}

typedef struct view {
    int64_t first;
    extent size, steps;
} view;

static bool read_view(const pickled *arguments, uint64_t storage_count, view *v)
{
    v->first = pickle_at(arguments, 1)->integer;
    if (pickle_at(arguments, 1)->kind != PICKLE_INTEGER || v->first < 0 ||
        !read_extent(pickle_at(arguments, 2), &v->size) ||
        !read_extent(pickle_at(arguments, 3), &v->steps) || v->steps.rank != v->size.rank)
        return false;
    int64_t last = v->first;
    for (int i = 0; i < v->size.rank; i++) {
        int64_t span = 0;
        if (v->size.dims[i] == 0) /* nothing is ever read */
            return true;
        if (v->size.dims[i] == 1) /* PyTorch leaves any stride here */
            v->steps.dims[i] = 0;
        if (!checked_mul(v->size.dims[i] - 1, v->steps.dims[i], &span) ||
            !checked_add(last, span, &last))
            return false;
    }
    return (uint64_t)last < storage_count;
}

/* `made` holds the tensors so far, by what they view. */
static const tensor *make_tensor(const torch_file *f, arena *lasting, map *made, const char *name,
                                 const pickled *arguments)
{
    torch_storage storage = {0};
    view v = {0};
    if (!torch_file_storage(f, pickle_at(arguments, 0), &storage))
        return NULL;
    if (tuple_of(pickle_at(arguments, 2))->items.count > MAX_RANK)
        error_set(f->err, ERROR_UNSUPPORTED, "%s: the tensor %s has more than %d axes",
                  f->stored->path, name, MAX_RANK);
    if (!read_view(arguments, storage.count, &v)) {
        error_set(f->err, ERROR_INPUT,
                  "%s is damaged: the tensor %s does not fit its storage\nGet the file again.",
                  f->stored->path, name);
        return NULL;
    }
    uint64_t offset = storage.offset + (uint64_t)v.first * dtype_size(storage.type);
    const char *key = arena_printf(f->memory, "%" PRIu64 "%s%s%s", offset, dtype_name(storage.type),
                                   extent_print(v.size).text, extent_print(v.steps).text);
    if (!key)
        return no_memory(f->err);
    const tensor *t = map_get(made, key);
    if (!t)
        t = tensor_from_view(lasting, storage.type, v.size, v.steps, f->stored, offset, f->err);
    return !t || map_put(f->memory, made, key, (void *)t) ? t : no_memory(f->err);
}

bool torch_read(weight_index *index, const file *stored, const char *prefix)
{
    error *err = index->source->err;
    arena scratch = {0};
    torch_file f;
    const pickled *state = torch_file_open(&f, &scratch, stored, err) ? find_state_dict(&f) : NULL;
    map made = {0};
    for (size_t i = 0; state && i < state->items.count && !failed(err); i += 2) {
        const pickled *arguments = named_tensor(state, i);
        const char *name = pickle_at(state, i)->text;
        if (arguments)
            weights_add(index, prefix, name,
                        make_tensor(&f, index->source->memory, &made, name, arguments),
                        stored->path);
    }
    arena_free(&scratch);
    return !failed(err);
}
