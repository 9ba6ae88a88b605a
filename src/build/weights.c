#include "build/weights.h"

#include "tensor/recipes.h"

static const char *joined(builder *b, scope module, const char *name)
{
    return build_text(b, "%s%s%s", module.path, module.path[0] && name[0] ? "." : "", name);
}

scope scope_in(builder *b, scope parent, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *name = arena_vprintf(b->model->memory, format, arguments);
    va_end(arguments);
    if (!name)
        no_memory(b->err);
    b->module = joined(b, parent, name ? name : "");
    return (scope){b->module};
}

bool weight_exists(builder *b, scope module, const char *name)
{
    return weights_find(b->weights, joined(b, module, name)) != NULL;
}

/* Stands in for a missing weight until the caller reports it. It is never read. */
static const tensor *note_missing(builder *b, const char *name, extent size)
{
    if (!array_push(b->model->memory, &b->missing, name))
        return no_memory(b->err);
    return tensor_new(b->model->memory, DTYPE_FLOAT32, size, NULL, NULL, 0, b->err);
}

static const tensor *checked_weight(builder *b, const char *name, extent size)
{
    stored_weight *stored = weights_find(b->weights, name);
    if (!stored)
        return note_missing(b, name, size);
    if (!extent_equal(stored->tensor->size, size)) {
        error_set(
            b->err, ERROR_INPUT,
            "%s: the weight %s has the shape %s, but config.json implies %s\n"
            "The config and the weights come from different models, or the config was edited.",
            b->weights->source->label, name, extent_print(stored->tensor->size).text,
            extent_print(size).text);
        return NULL;
    }
    if (!stored->used)
        b->parameters += tensor_count(stored->tensor);
    stored->used = true;
    return tensor_finite_floats(b->model->memory, stored->tensor, stored->name, stored->origin,
                                b->err);
}

const tensor *weight_tensor(builder *b, scope module, const char *name, extent size)
{
    return checked_weight(b, joined(b, module, name), size);
}

value *weight(builder *b, scope module, const char *name, extent size)
{
    name = joined(b, module, name);
    const tensor *t = checked_weight(b, name, size);
    value *known = build_find_shared(b, name);
    return known ? known : build_shared(b, name, t);
}

value *weight_transposed(builder *b, scope module, const char *name, int64_t rows, int64_t columns)
{
    name = joined(b, module, name);
    const tensor *t = checked_weight(b, name, EXTENT(rows, columns));
    const char *transposed_name = build_text(b, "%s.T", name);
    value *known = build_find_shared(b, transposed_name);
    if (known)
        return known;
    return build_shared(b, transposed_name, tensor_transpose(b->model->memory, t, b->err));
}

const char *weights_missing(builder *b)
{
    enum { MOST_NAMED = 4 };
    if (b->missing.count == 0)
        return NULL;
    const char *list = b->missing.items[0];
    for (size_t i = 1; i < min_size(b->missing.count, MOST_NAMED); i++)
        list = build_text(b, "%s, %s", list, b->missing.items[i]);
    return b->missing.count > MOST_NAMED ? build_text(b, "%s and more", list) : list;
}
