#include "ir/model.h"

/* `copies` maps the id of each original value to its copy. */
static bool copy_graph(graph *to, const graph *from, value **copies);

static bool copy_value(value *to, const value *from, value **copies)
{
    if (!to)
        return false;
    to->type = from->type;
    to->shape = from->shape;
    to->contents = from->contents;
    to->statistics = from->statistics;
    to->other_type = from->other_type;
    to->encoded = from->encoded;
    to->sparse_layout = from->sparse_layout;
    to->is_sparse = from->is_sparse;
    copies[from->id] = to;
    return true;
}

static bool copy_attributes(node *to, const node *from, value **copies)
{
    model *m = to->graph->model;
    to->attributes =
        arena_copy(m->memory, from->attributes, from->attribute_count * sizeof(attribute));
    if (!to->attributes)
        return false;
    to->attribute_count = from->attribute_count;
    for (size_t i = 0; i < to->attribute_count; i++) {
        attribute *a = &to->attributes[i];
        if (a->kind != ATTRIBUTE_GRAPH)
            continue;
        a->graph = graph_new(m, to->graph);
        if (!a->graph || !copy_graph(a->graph, from->attributes[i].graph, copies))
            return false;
    }
    return true;
}

static bool copy_node(graph *g, const node *from, value **copies)
{
    node *to = graph_add_node(g, NULL, from->op, from->input_count, from->output_count);
    if (!to || !copy_attributes(to, from, copies))
        return false;
    to->domain = from->domain;
    to->module = from->module;
    to->name = from->name;
    to->other_fields = from->other_fields;
    for (size_t i = 0; i < from->input_count; i++) {
        if (node_input(from, i))
            node_set_input(to, i, copies[node_input(from, i)->id]);
    }
    for (size_t i = 0; i < from->output_count; i++) {
        const value *output = from->outputs[i];
        if (output && !copy_value(node_add_output(to, i, output->name), output, copies))
            return false;
    }
    return true;
}

static bool copy_contents(graph *to, graph *constants, const graph *from, value **copies)
{
    for (size_t i = 0; i < from->constants.count; i++) {
        const value *v = from->constants.items[i];
        if (v->uses && !copy_value(graph_add_constant(constants, v->name, v->constant), v, copies))
            return false;
    }
    for (const node *n = from->first; n; n = n->next) {
        if (!copy_node(to, n, copies))
            return false;
    }
    return true;
}

static bool copy_graph(graph *to, const graph *from, value **copies)
{
    to->name = from->name;
    to->other_fields = from->other_fields;
    for (size_t i = 0; i < from->inputs.count; i++) {
        const value *v = from->inputs.items[i];
        if (!copy_value(graph_add_input(to, v->name, v->type, v->shape), v, copies))
            return false;
    }
    if (!copy_contents(to, to, from, copies))
        return false;
    for (size_t i = 0; i < from->outputs.count; i++) {
        if (!graph_add_output(to, copies[from->outputs.items[i]->value->id]))
            return false;
    }
    return true;
}

model *model_clone(const model *original, error *err)
{
    model *copy = arena_copy(original->memory, original, sizeof *original);
    value **copies = arena_new(original->memory, value *, original->value_count);
    if (!copy || !copies)
        return no_memory(err);
    copy->value_count = 0;
    copy->literals = (map){0};
    /* Full lists are copied when they are added to. */
    copy->metadata.capacity = copy->metadata.count;
    copy->imports.capacity = copy->imports.count;
    copy->graph = graph_new(copy, NULL);
    if (!copy->graph || !copy_graph(copy->graph, original->graph, copies))
        return no_memory(err);
    if (original->facts.mask)
        copy->facts.mask = copies[original->facts.mask->id];
    return copy;
}

bool model_insert(const model *part, graph *g, value *const *inputs, value **outputs, error *err)
{
    const graph *from = part->graph;
    value **copies = arena_new(part->memory, value *, part->value_count);
    for (size_t i = 0; copies && i < from->inputs.count; i++)
        copies[from->inputs.items[i]->id] = inputs[i];
    if (!copies || !copy_contents(g, g->model->graph, from, copies))
        return fail_memory(err);
    for (size_t i = 0; i < from->outputs.count; i++)
        outputs[i] = copies[from->outputs.items[i]->value->id];
    return true;
}
