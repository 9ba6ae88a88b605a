#include "ir/model.h"

typedef struct claim {
    const void *owner;
    size_t clashes;
} claim;

/* ONNX keeps the names of nodes apart from those of values. */
typedef struct naming {
    arena *memory;
    arena scratch;
    map nodes, values;
} naming;

/* `wanted` if it is free or already the owner's; else that with the first free number. */
static const char *unique(naming *names, map *taken, const char *wanted, const void *owner)
{
    claim *first = wanted ? map_get(taken, wanted) : NULL;
    if (first && first->owner == owner)
        return wanted;
    const char *name = wanted;
    while (first && name && map_get(taken, name))
        name = arena_printf(names->memory, "%s_%zu", wanted, ++first->clashes);
    claim *mine = arena_copy(&names->scratch, &(claim){.owner = owner}, sizeof(claim));
    return name && mine && map_put(&names->scratch, taken, name, mine) ? name : NULL;
}

static bool name_value(naming *names, value *v, const char *fallback)
{
    v->name = unique(names, &names->values, v->name ? v->name : fallback, v);
    return v->name != NULL;
}

static bool name_node(naming *names, node *n)
{
    const char *wanted = n->name;
    if (!wanted)
        wanted = arena_printf(names->memory, "%s/%s", n->module, n->op);
    n->name = unique(names, &names->nodes, wanted, n);
    for (size_t i = 0; n->name && i < n->output_count; i++) {
        if (n->outputs[i] && !name_value(names, n->outputs[i], n->name))
            return false;
    }
    return n->name != NULL;
}

static bool name_graph(graph *g, void *context)
{
    bool ok = true;
    for (size_t i = 0; ok && i < g->inputs.count; i++)
        ok = name_value(context, g->inputs.items[i], "input");
    for (size_t i = 0; ok && i < g->outputs.count; i++)
        ok = name_value(context, g->outputs.items[i]->value, "output");
    for (size_t i = 0; ok && i < g->constants.count; i++)
        ok = !g->constants.items[i]->uses || name_value(context, g->constants.items[i], "constant");
    for (node *n = g->first; ok && n; n = n->next)
        ok = name_node(context, n);
    return ok;
}

bool model_assign_names(model *m, error *err)
{
    naming names = {.memory = m->memory};
    bool ok = graph_visit(m->graph, name_graph, &names);
    arena_free(&names.scratch);
    return ok || fail_memory(err);
}
