#include "onnx/census.h"

#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "onnx/onnx.h"

typedef struct counter {
    tally_list *list;
    map places; /* from a name to its place in the list */
} counter;

typedef struct counting {
    counter operators, bytes;
} counting;

static bool add(arena *memory, counter *c, const char *name, uint64_t count)
{
    size_t *place = name ? map_get(&c->places, name) : NULL;
    if (!place) {
        place = arena_copy(memory, &c->list->count, sizeof *place);
        if (!name || !place || !map_put(memory, &c->places, name, place) ||
            !array_push(memory, c->list, (tally){name}))
            return false;
    }
    c->list->items[*place].count += count;
    return true;
}

static bool count_graph(graph *g, void *context)
{
    counting *c = context;
    arena *memory = g->model->memory;
    bool ok = true;
    for (const node *n = g->first; ok && n; n = n->next)
        ok = add(memory, &c->operators,
                 n->domain[0] ? arena_printf(memory, "%s.%s", n->domain, n->op) : n->op, 1);
    for (size_t i = 0; ok && i < g->constants.count; i++) {
        const value *v = g->constants.items[i];
        ok = add(memory, &c->bytes, dtype_name(v->type),
                 v->constant ? tensor_bytes(v->constant) : v->encoded.size);
    }
    return ok;
}

static int by_falling_count(const void *a, const void *b)
{
    const tally *first = a;
    const tally *second = b;
    if (first->count != second->count)
        return first->count < second->count ? 1 : -1;
    return strcmp(first->name, second->name);
}

static void sort(tally_list list)
{
    if (list.count > 1)
        qsort(list.items, list.count, sizeof(tally), by_falling_count);
}

bool census_take(const model *m, census *out, error *err)
{
    *out = (census){0};
    counting c = {{&out->operators}, {&out->bytes}};
    if (!graph_visit(m->graph, count_graph, &c))
        return fail_memory(err);
    sort(out->operators);
    sort(out->bytes);
    return true;
}

const char *onnx_oldest_runtime(const model *m)
{
    static const struct {
        const char *release;
        int64_t ir_version, opset;
    } releases[] = {{"1.16", 9, 19},  {"1.17", 9, 20},  {"1.18", 10, 21},
                    {"1.21", 10, 22}, {"1.23", 11, 23}, {"1.24", 13, 25}};
    int64_t ir_version = onnx_ir_version(m);
    for (size_t i = 0; i < COUNT_OF(releases); i++) {
        if (ir_version <= releases[i].ir_version && m->opset <= releases[i].opset)
            return releases[i].release;
    }
    return NULL;
}
