#include "measure/feeds.h"

#include <stdio.h>

#include "base/text.h"
#include "ir/signature.h"

#define SAVING_HINT \
    "Save each input as an array of numbers, under its name: np.savez(path, **inputs)."

bool graph_input_ports(arena *memory, const model *m, ndarray_list *ports, error *err)
{
    const graph *g = m->graph;
    *ports = (ndarray_list){arena_new(memory, ndarray, g->inputs.count)};
    if (!ports->items)
        return fail_memory(err);
    for (size_t i = 0; i < g->inputs.count; i++) {
        const value *v = g->inputs.items[i];
        if (v->constant || v->encoded.size > 0)
            continue;
        ndarray *port = &ports->items[ports->count++];
        *port = (ndarray){v->name, v->type, v->shape.rank < 0 ? 0 : v->shape.rank};
        for (int k = 0; k < port->rank; k++)
            port->dims[k] = v->shape.dims[k].known ? v->shape.dims[k].size : -1;
    }
    return true;
}

void ports_print(ndarray_list ports, buffer *out)
{
    for (const ndarray *port = ports.items; port < ports.items + ports.count; port++) {
        buffer_list_item(out, port->name);
        if (port->unread)
            buffer_printf(out, " (it %s)", port->unread);
        else
            buffer_printf(out, " %s %s", dtype_name(port->type), ndarray_print_shape(port).text);
    }
    if (ports.count == 0)
        buffer_printf(out, "nothing");
}

const ndarray *feeds_find(ndarray_list arrays, const model *m, const char *name)
{
    const ndarray *found = ndarray_find(arrays, name);
    return found ? found : ndarray_find(arrays, signature_original_name(m, name));
}

static const ndarray *find_by_position(ndarray_list given, size_t index, size_t count)
{
    char name[32];
    snprintf(name, sizeof name, "arr_%zu", index);
    return given.count == count ? ndarray_find(given, name) : NULL;
}

/* A port of rank 0 may have any rank. */
static bool shape_fits(const ndarray *array, const ndarray *port)
{
    bool fits = port->rank == 0 || array->rank == port->rank;
    for (int i = 0; fits && i < port->rank; i++)
        fits = port->dims[i] < 0 || port->dims[i] == array->dims[i];
    return fits;
}

static bool refuse(ndarray_list given, const char *origin, ndarray_list ports, const ndarray *port,
                   const ndarray *found, error *err)
{
    buffer taken = {0};
    buffer held = {0};
    ports_print(ports, &taken);
    ports_print(given, &held);
    if (found)
        error_set(err, ERROR_INPUT, "%s: %s has the shape %s, not %s\nThe graph takes %s.", origin,
                  port->name, ndarray_print_shape(found).text, ndarray_print_shape(port).text,
                  buffer_text(&taken));
    else
        error_set(err, ERROR_INPUT, "%s has no array %s; it holds %s\nThe graph takes %s.", origin,
                  port->name, buffer_text(&held), buffer_text(&taken));
    buffer_free(&taken);
    buffer_free(&held);
    return false;
}

bool feeds_bind(arena *memory, ndarray_list given, const char *origin, ndarray_list ports,
                const model *m, ndarray_list *inputs, error *err)
{
    *inputs = (ndarray_list){arena_new(memory, ndarray, ports.count), ports.count};
    if (!inputs->items)
        return fail_memory(err);
    for (size_t i = 0; i < ports.count; i++) {
        const ndarray *port = &ports.items[i];
        if (dtype_size(port->type) == 0)
            return fail(err, ERROR_UNSUPPORTED,
                        "the graph cannot be fed: its input %s is not a tensor of numbers",
                        port->name);
        const ndarray *found = feeds_find(given, m, port->name);
        found = found ? found : find_by_position(given, i, ports.count);
        if (found && found->unread)
            return fail(err, ERROR_INPUT, "%s: %s %s\n" SAVING_HINT, origin, found->name,
                        found->unread);
        if (!found || !shape_fits(found, port))
            return refuse(given, origin, ports, port, found, err);
        inputs->items[i] = *found;
        inputs->items[i].name = port->name;
        if (!ndarray_convert(memory, &inputs->items[i], port->type, origin, err))
            return false;
    }
    return true;
}

/* Zeros and ones, and not zeros alone: an additive mask that hides nothing looks like that. */
static bool is_binary(const ndarray *array)
{
    bool any = false;
    for (size_t i = 0, count = ndarray_count(array); i < count; i++) {
        double number = ndarray_get(array, i);
        if (number != 0 && number != 1)
            return false;
        any |= number == 1;
    }
    return any;
}

/* Only these names: under others, such as PyTorch's key_padding_mask, 1 may mean padding. */
const ndarray *feeds_mask(ndarray_list inputs, const model *m)
{
    for (const ndarray *in = inputs.items; in < inputs.items + inputs.count; in++) {
        const char *name = signature_original_name(m, in->name);
        bool named = text_in(name, TEXTS("attention_mask", "input_mask", "mask"));
        bool ranked = in->rank == 2 || (in->rank == 3 && text_equal(name, "attention_mask"));
        if (named && ranked && ndarray_is_numeric(in) && is_binary(in))
            return in;
    }
    return NULL;
}

bool mask_covers(const ndarray *mask, const ndarray *array)
{
    return mask && array->rank >= mask->rank &&
           memcmp(array->dims, mask->dims, (size_t)mask->rank * sizeof(int64_t)) == 0;
}

bool mask_apply(arena *memory, const ndarray *mask, ndarray *array, error *err)
{
    size_t positions = ndarray_count(mask);
    size_t width = ndarray_count(array) / positions;
    ndarray rows = {array->name, array->type, 2, {0, (int64_t)width}};
    for (size_t i = 0; i < positions; i++)
        rows.dims[0] += ndarray_get(mask, i) != 0;
    if (!ndarray_allocate(memory, &rows, err))
        return false;
    size_t bytes = width * dtype_size(array->type);
    for (size_t i = 0, next = 0; bytes > 0 && i < positions; i++) {
        if (ndarray_get(mask, i) != 0)
            memcpy((char *)rows.data + bytes * next++, (char *)array->data + bytes * i, bytes);
    }
    *array = rows;
    return true;
}
