#include "ir/model.h"

typedef struct value_state {
    bool visible;
    size_t reads;
} value_state;

static bool broken(error *err, const value *v, const char *problem)
{
    const char *name = v->name;
    if (!name)
        name = v->producer ? v->producer->op : "a value";
    return fail(err, ERROR_INTERNAL, "the graph is broken: %s (%zu) %s", name, v->id, problem);
}

static bool define(value_state *states, const value *v, const graph *g, const node *producer,
                   error *err)
{
    if (states[v->id].visible)
        return broken(err, v, "is defined twice");
    if (v->graph != g || v->producer != producer)
        return broken(err, v, "does not know where it is defined");
    states[v->id].visible = true;
    return true;
}

static bool note_read(value_state *states, const value *v, error *err)
{
    states[v->id].reads++;
    return states[v->id].visible || broken(err, v, "is read where it is not defined");
}

/* At the end of its graph a value has been read for the last time. */
static bool retire(value_state *states, const value *v, error *err)
{
    size_t listed = 0;
    for (const use *u = v->uses; u; u = u->next)
        listed += u->value == v;
    states[v->id].visible = false;
    return listed == states[v->id].reads || broken(err, v, "has a wrong list of uses");
}

static bool verify_graph(value_state *states, const graph *g, error *err);

static bool verify_node(value_state *states, const node *n, error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && i < n->input_count; i++)
        ok = !node_input(n, i) || note_read(states, node_input(n, i), err);
    for (size_t i = 0; ok && i < n->attribute_count; i++)
        ok = n->attributes[i].kind != ATTRIBUTE_GRAPH ||
             verify_graph(states, n->attributes[i].graph, err);
    for (size_t i = 0; ok && i < n->output_count; i++)
        ok = !n->outputs[i] || define(states, n->outputs[i], n->graph, n, err);
    return ok;
}

static bool retire_graph(value_state *states, const graph *g, error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && i < g->inputs.count; i++)
        ok = retire(states, g->inputs.items[i], err);
    for (size_t i = 0; ok && i < g->constants.count; i++)
        ok = retire(states, g->constants.items[i], err);
    for (const node *n = g->first; n; n = n->next) {
        for (size_t i = 0; ok && i < n->output_count; i++)
            ok = !n->outputs[i] || retire(states, n->outputs[i], err);
    }
    return ok;
}

static bool verify_graph(value_state *states, const graph *g, error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && i < g->inputs.count; i++)
        ok = define(states, g->inputs.items[i], g, NULL, err);
    for (size_t i = 0; ok && i < g->constants.count; i++)
        ok = define(states, g->constants.items[i], g, NULL, err);
    for (const node *n = g->first; ok && n; n = n->next)
        ok = verify_node(states, n, err);
    for (size_t i = 0; ok && i < g->outputs.count; i++)
        ok = note_read(states, g->outputs.items[i]->value, err);
    return ok && retire_graph(states, g, err);
}

bool model_verify(const model *m, error *err)
{
    arena scratch = {0};
    value_state *states = arena_new(&scratch, value_state, m->value_count);
    bool ok = states ? verify_graph(states, m->graph, err) : fail_memory(err);
    arena_free(&scratch);
    return ok;
}
