#include "ir/graph.h"

#include "base/text.h"

model *model_new(arena *memory, int64_t opset)
{
    model *m = arena_new(memory, model, 1);
    if (!m)
        return NULL;
    *m = (model){.memory = memory, .opset = opset};
    m->graph = graph_new(m, NULL);
    return m->graph ? m : NULL;
}

int64_t model_import(const model *m, const char *domain)
{
    for (size_t i = 0; i < m->imports.count; i++) {
        if (text_equal(m->imports.items[i].domain, domain))
            return m->imports.items[i].version;
    }
    return domain[0] ? 0 : m->opset;
}

/* Clones share the list, so no entry changes in place. */
bool model_set_import(model *m, const char *domain, int64_t version)
{
    if (!domain[0]) {
        m->opset = version;
        return true;
    }
    for (size_t i = 0; i < m->imports.count; i++) {
        if (!text_equal(m->imports.items[i].domain, domain))
            continue;
        opset_import *items =
            arena_copy(m->memory, m->imports.items, m->imports.count * sizeof *items);
        if (!items)
            return false;
        items[i].version = version;
        m->imports.items = items;
        m->imports.capacity = m->imports.count;
        return true;
    }
    return array_push(m->memory, &m->imports, (opset_import){domain, version});
}

graph *graph_new(model *m, graph *parent)
{
    graph *g = arena_new(m->memory, graph, 1);
    if (g)
        *g = (graph){.model = m, .parent = parent, .name = "graph"};
    return g;
}

value *value_new(graph *g, const char *name)
{
    value *v = arena_new(g->model->memory, value, 1);
    if (v)
        *v = (value){
            .id = g->model->value_count++, .name = name, .shape = SHAPE_UNKNOWN, .graph = g};
    return v;
}

value *graph_add_input(graph *g, const char *name, dtype type, shape dims)
{
    value *v = value_new(g, name);
    if (!v || !array_push(g->model->memory, &g->inputs, v))
        return NULL;
    v->type = type;
    v->shape = dims;
    return v;
}

/* Shape rules read axes and sizes from `contents`, whether they are constant or computed. */
static bool note_contents(arena *memory, value *v)
{
    const tensor *t = v->constant;
    if (!t->bytes || t->type != DTYPE_INT64 || t->size.rank > 1 || tensor_count(t) > MAX_RANK)
        return true;
    dim *contents = arena_new(memory, dim, tensor_count(t));
    for (size_t i = 0; contents && i < tensor_count(t); i++)
        contents[i] = dim_number(((const int64_t *)t->bytes)[i]);
    v->contents = contents;
    return contents != NULL;
}

value *graph_add_constant(graph *g, const char *name, const tensor *constant)
{
    value *v = value_new(g, name);
    if (!v || !array_push(g->model->memory, &g->constants, v))
        return NULL;
    if (!constant)
        return v;
    v->constant = constant;
    v->type = constant->type;
    v->shape = shape_of_extent(constant->size);
    return note_contents(g->model->memory, v) ? v : NULL;
}

static void point(use *u, value *v)
{
    if (!u->node && u->value)
        u->value->output_uses--;
    if (!u->node && v)
        v->output_uses++;
    if (u->next)
        u->next->previous = u->previous;
    if (u->previous)
        u->previous->next = u->next;
    else if (u->value)
        u->value->uses = u->next;

    *u = (use){.value = v, .node = u->node, .next = v ? v->uses : NULL};
    if (u->next)
        u->next->previous = u;
    if (v)
        v->uses = u;
}

/* Every use without a node is one of these. */
typedef struct output_use {
    use use;
    const graph *graph;
} output_use;

bool graph_add_output(graph *g, value *v)
{
    output_use *output = arena_new(g->model->memory, output_use, 1);
    if (!output || !array_push(g->model->memory, &g->outputs, &output->use))
        return false;
    output->graph = g;
    point(&output->use, v);
    return true;
}

void graph_set_output(graph *g, size_t index, value *v)
{
    point(g->outputs.items[index], v);
}

void graph_clear_outputs(graph *g)
{
    for (size_t i = 0; i < g->outputs.count; i++)
        point(g->outputs.items[i], NULL);
    g->outputs.count = 0;
}

node *graph_add_node(graph *g, node *before, const char *op, size_t inputs, size_t outputs)
{
    arena *memory = g->model->memory;
    node *n = arena_new(memory, node, 1);
    if (!n)
        return NULL;
    *n = (node){.op = op, .domain = "", .module = "", .graph = g};
    n->inputs = arena_new(memory, use, inputs);
    n->outputs = arena_new(memory, value *, outputs);
    if (!n->inputs || !n->outputs)
        return NULL;
    n->input_count = inputs;
    n->output_count = outputs;
    for (size_t i = 0; i < inputs; i++)
        n->inputs[i].node = n;

    n->next = before;
    n->previous = before ? before->previous : g->last;
    *(n->previous ? &n->previous->next : &g->first) = n;
    *(before ? &before->previous : &g->last) = n;
    return n;
}

value *node_add_output(node *n, size_t index, const char *name)
{
    value *v = value_new(n->graph, name);
    if (v)
        v->producer = n;
    n->outputs[index] = v;
    return v;
}

void node_set_input(node *n, size_t index, value *v)
{
    point(&n->inputs[index], v);
}

bool node_set_input_count(node *n, size_t count)
{
    use *inputs = arena_new(n->graph->model->memory, use, count);
    if (!inputs)
        return false;
    for (size_t i = 0; i < count; i++) {
        inputs[i].node = n;
        point(&inputs[i], node_input(n, i));
    }
    for (size_t i = 0; i < n->input_count; i++)
        node_set_input(n, i, NULL);
    n->inputs = inputs;
    n->input_count = count;
    return true;
}

value *graph_add_identity(graph *g, value *v)
{
    node *n = graph_add_node(g, NULL, "Identity", 1, 1);
    value *copy = n ? node_add_output(n, 0, NULL) : NULL;
    if (!copy)
        return NULL;
    node_set_input(n, 0, v);
    copy->type = v->type;
    copy->shape = v->shape;
    copy->other_type = v->other_type;
    return copy;
}

static bool release_uses(graph *g, void *context)
{
    (void)context;
    for (node *n = g->first; n; n = n->next) {
        for (size_t i = 0; i < n->input_count; i++)
            node_set_input(n, i, NULL);
    }
    graph_clear_outputs(g);
    return true;
}

void node_remove(node *n)
{
    for (size_t i = 0; i < n->input_count; i++)
        node_set_input(n, i, NULL);
    for (size_t i = 0; i < n->attribute_count; i++) {
        if (n->attributes[i].kind == ATTRIBUTE_GRAPH)
            graph_visit(n->attributes[i].graph, release_uses, NULL);
    }
    *(n->previous ? &n->previous->next : &n->graph->first) = n->next;
    *(n->next ? &n->next->previous : &n->graph->last) = n->previous;
}

static bool is_model_output(const value *v)
{
    for (const use *u = v->uses; u; u = u->next) {
        if (!u->node && !((const output_use *)u)->graph->parent)
            return true;
    }
    return false;
}

void value_replace(value *old, value *replacement)
{
    if (old == replacement)
        return;
    if (is_model_output(old)) {
        replacement->name = old->name;
        old->name = NULL;
    }
    while (old->uses)
        point(old->uses, replacement);
}

bool value_is_output(const value *v)
{
    return v->output_uses > 0;
}

node *value_only_reader(const value *v)
{
    return v->uses && !v->uses->next ? v->uses->node : NULL;
}

bool node_is(const node *n, const char *op)
{
    return n && n->domain[0] == '\0' && text_equal(n->op, op);
}

value *node_input(const node *n, size_t index)
{
    return index < n->input_count ? n->inputs[index].value : NULL;
}

const attribute *node_attribute(const node *n, const char *name, attribute_kind kind)
{
    for (size_t i = 0; i < n->attribute_count; i++) {
        if (n->attributes[i].kind == kind && text_equal(n->attributes[i].name, name))
            return &n->attributes[i];
    }
    return NULL;
}

int64_t node_int(const node *n, const char *name, int64_t fallback)
{
    const attribute *found = node_attribute(n, name, ATTRIBUTE_INT);
    return found ? found->integer : fallback;
}

float node_float(const node *n, const char *name, float fallback)
{
    const attribute *found = node_attribute(n, name, ATTRIBUTE_FLOAT);
    return found ? found->real : fallback;
}

const char *node_string(const node *n, const char *name, const char *fallback)
{
    const attribute *found = node_attribute(n, name, ATTRIBUTE_STRING);
    return found ? found->string : fallback;
}

/* Leaves room for one more. */
bool node_remove_attribute(node *n, const char *name)
{
    attribute *kept = arena_new(n->graph->model->memory, attribute, n->attribute_count + 1);
    if (!kept)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < n->attribute_count; i++) {
        if (!text_equal(n->attributes[i].name, name))
            kept[count++] = n->attributes[i];
    }
    n->attributes = kept;
    n->attribute_count = count;
    return true;
}

bool node_set_attribute(node *n, attribute a)
{
    if (!node_remove_attribute(n, a.name))
        return false;
    n->attributes[n->attribute_count++] = a;
    return true;
}

bool graph_sees(const graph *g, const value *v)
{
    while (g && g != v->graph)
        g = g->parent;
    return g != NULL;
}

bool graph_visit(graph *g, bool (*visit)(graph *g, void *context), void *context)
{
    if (!visit(g, context))
        return false;
    for (const node *n = g->first; n; n = n->next) {
        for (size_t i = 0; i < n->attribute_count; i++) {
            if (n->attributes[i].kind == ATTRIBUTE_GRAPH &&
                !graph_visit(n->attributes[i].graph, visit, context))
                return false;
        }
    }
    return true;
}
