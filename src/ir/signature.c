#include "ir/signature.h"

#include <stdlib.h>

#include "base/list.h"
#include "base/text.h"
#include "base/utf8.h"

#define ORIGINAL_NAME_KEY "onnxpress.original_name."

enum { MOST_FIXED = 1 << 20 };

static const char *original_of(const signature *s, const char *name)
{
    for (size_t i = 0; i < s->renamings.count; i++) {
        if (text_equal(s->renamings.items[i].to, name))
            return s->renamings.items[i].from;
    }
    return name;
}

static const char *renamed(const signature *s, const char *name)
{
    for (size_t i = 0; i < s->renamings.count; i++) {
        if (text_equal(s->renamings.items[i].from, name))
            return s->renamings.items[i].to;
    }
    return name;
}

/* Parts "left=right" in place, and gives the right. */
static const char *split_assignment(const char *item, const char *form, error *err)
{
    char *sign = strchr(item, '=');
    if (!sign || sign == item || sign[1] == '\0' ||
        utf8_valid_length(item, strlen(item)) < strlen(item)) {
        error_set(err, ERROR_USAGE, "\"%s\" is not of the form %s", item, form);
        return "";
    }
    *sign = '\0';
    return sign + 1;
}

static bool parse_renamings(signature *s, arena *memory, const char *text, error *err)
{
    string_list items = {0};
    bool ok = list_parse(memory, text, &items, err);
    for (size_t i = 0; ok && i < items.count; i++) {
        renaming r = {items.items[i], split_assignment(items.items[i], "OLD=NEW", err)};
        if (renamed(s, r.from) != r.from)
            return fail(err, ERROR_USAGE, "%s is renamed twice", r.from);
        ok = !failed(err) && (array_push(memory, &s->renamings, r) || fail_memory(err));
    }
    return ok;
}

static bool parse_fixed(signature *s, arena *memory, const char *text, error *err)
{
    string_list items = {0};
    bool ok = list_parse(memory, text, &items, err);
    for (size_t i = 0; ok && i < items.count; i++) {
        const char *digits = split_assignment(items.items[i], "AXIS=N", err);
        char *end = NULL;
        fixed_axis f = {original_of(s, items.items[i]), strtoll(digits, &end, 10)};
        if (*end != '\0' || f.size < 1 || f.size > MOST_FIXED)
            return fail(err, ERROR_USAGE,
                        "the size of %s must be a whole number from 1 to %d, not \"%s\"",
                        items.items[i], MOST_FIXED, digits);
        if (signature_fixed_size(s, f.axis) > 0)
            return fail(err, ERROR_USAGE, "%s is fixed twice", items.items[i]);
        ok = array_push(memory, &s->fixed, f) || fail_memory(err);
    }
    return ok;
}

static bool parse_names(const signature *s, arena *memory, const char *text, string_list *names,
                        error *err)
{
    bool ok = list_parse(memory, text, names, err);
    for (size_t i = 0; ok && i < names->count; i++) {
        names->items[i] = original_of(s, names->items[i]);
        if (list_has((string_list){names->items, i}, names->items[i]))
            return fail(err, ERROR_USAGE, "%s is listed twice", names->items[i]);
    }
    return ok;
}

bool signature_parse(signature *s, arena *memory, const char *inputs, const char *outputs,
                     const char *renamings, const char *fixed, error *err)
{
    return parse_renamings(s, memory, renamings, err) && parse_fixed(s, memory, fixed, err) &&
           parse_names(s, memory, inputs, &s->inputs, err) &&
           parse_names(s, memory, outputs, &s->outputs, err);
}

int64_t signature_fixed_size(const signature *s, const char *axis)
{
    for (size_t i = 0; i < s->fixed.count; i++) {
        if (text_equal(s->fixed.items[i].axis, axis))
            return s->fixed.items[i].size;
    }
    return 0;
}

/* The names of a graph's inputs, outputs and axes, each once. */
typedef struct names {
    string_list values, axes;
} names;

static bool note_names(arena *memory, const value *v, names *all)
{
    bool ok = array_push(memory, &all->values, v->name);
    for (int i = 0; ok && i < v->shape.rank; i++) {
        const char *symbol = v->shape.dims[i].symbol;
        ok = !symbol || list_has(all->axes, symbol) || array_push(memory, &all->axes, symbol);
    }
    return ok;
}

static bool collect_names(const model *m, names *all, error *err)
{
    const graph *g = m->graph;
    bool ok = true;
    for (size_t i = 0; ok && i < g->inputs.count; i++)
        ok = note_names(m->memory, g->inputs.items[i], all);
    for (size_t i = 0; ok && i < g->outputs.count; i++)
        ok = note_names(m->memory, g->outputs.items[i]->value, all);
    return ok || fail_memory(err);
}

bool signature_fixes_all(const signature *s, const model *m)
{
    for (size_t i = 0; i < m->graph->inputs.count; i++) {
        const shape *dims = &m->graph->inputs.items[i]->shape;
        for (int axis = 0; axis < dims->rank; axis++) {
            if (!dims->dims[axis].known && !signature_fixed_size(s, dims->dims[axis].symbol))
                return false;
        }
    }
    return true;
}

bool signature_choose_outputs(const signature *s, model *m, error *err)
{
    graph *g = m->graph;
    string_list usual = {0};
    value **values = arena_new(m->memory, value *, g->outputs.count);
    for (size_t i = 0; i < g->outputs.count; i++) {
        if (!values || !array_push(m->memory, &usual, g->outputs.items[i]->value->name))
            return fail_memory(err);
        values[i] = g->outputs.items[i]->value;
    }
    if (s->outputs.count > 0)
        graph_clear_outputs(g);
    for (size_t i = 0; i < s->outputs.count; i++) {
        if (!list_require(usual, s->outputs.items[i], "output", err))
            return false;
        for (size_t k = 0; k < usual.count; k++) {
            if (text_equal(usual.items[k], s->outputs.items[i]) && !graph_add_output(g, values[k]))
                return fail_memory(err);
        }
    }
    return true;
}

static bool check_distinct(const signature *s, string_list originals, error *err)
{
    for (size_t i = 0; i < originals.count; i++) {
        for (size_t k = 0; k < i; k++) {
            const char *name = renamed(s, originals.items[i]);
            if (text_equal(name, renamed(s, originals.items[k])))
                return fail(err, ERROR_USAGE, "%s and %s would both be called %s",
                            originals.items[k], originals.items[i], name);
        }
    }
    return true;
}

static bool check_names(const signature *s, const model *m, error *err)
{
    names all = {0};
    bool ok = collect_names(m, &all, err) && check_distinct(s, all.values, err) &&
              check_distinct(s, all.axes, err);
    for (size_t i = 0; ok && i < s->fixed.count; i++)
        ok = list_require(all.axes, s->fixed.items[i].axis, "axis", err);
    for (size_t i = 0; ok && i < all.axes.count; i++)
        ok = array_push(m->memory, &all.values, all.axes.items[i]) || fail_memory(err);
    for (size_t i = 0; ok && i < s->renamings.count; i++)
        ok = list_require(all.values, s->renamings.items[i].from, "input, output or axis", err);
    return ok;
}

static void finish_shape(const signature *s, value *v)
{
    for (int i = 0; v && i < v->shape.rank; i++) {
        dim *d = &v->shape.dims[i];
        int64_t size = signature_fixed_size(s, d->symbol);
        const char *name = renamed(s, d->symbol);
        if (size > 0)
            *d = dim_number(size);
        else if (name == d->symbol && original_of(s, name) != name)
            *d = DIM_UNKNOWN; /* an inner axis, whose name the user has given to another */
        else
            d->symbol = name;
    }
}

static bool finish_name(const signature *s, model *m, value *v)
{
    const char *original = v->name;
    v->name = renamed(s, original);
    if (v->name == original)
        return true;
    property entry = {arena_printf(m->memory, ORIGINAL_NAME_KEY "%s", v->name), original};
    return entry.key && array_push(m->memory, &m->metadata, entry);
}

bool signature_finish(const signature *s, model *m, error *err)
{
    const graph *g = m->graph;
    if (!check_names(s, m, err))
        return false;
    for (const node *n = g->first; n; n = n->next) {
        for (size_t i = 0; i < n->output_count; i++)
            finish_shape(s, n->outputs[i]);
    }
    bool ok = true;
    for (size_t i = 0; ok && i < g->inputs.count; i++) {
        finish_shape(s, g->inputs.items[i]);
        ok = finish_name(s, m, g->inputs.items[i]);
    }
    for (size_t i = 0; ok && i < g->outputs.count; i++)
        ok = finish_name(s, m, g->outputs.items[i]->value);
    return ok || fail_memory(err);
}

bool signature_is_record(const property *entry)
{
    return text_starts_with(entry->key, ORIGINAL_NAME_KEY);
}

const char *signature_original_name(const model *m, const char *name)
{
    for (size_t i = 0; m && i < m->metadata.count; i++) {
        const property *entry = &m->metadata.items[i];
        if (signature_is_record(entry) && text_equal(entry->key + strlen(ORIGINAL_NAME_KEY), name))
            return entry->text;
    }
    return name;
}
