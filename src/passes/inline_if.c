/* Puts the branch that a constant condition takes in the place of its If. */
#include "ops/evaluate.h"
#include "passes/simplify.h"

static void move_node(node *n, node *before)
{
    graph *to = before->graph;
    n->graph = to;
    n->previous = before->previous;
    n->next = before;
    *(n->previous ? &n->previous->next : &to->first) = n;
    before->previous = n;
    for (size_t i = 0; i < n->output_count; i++) {
        if (n->outputs[i])
            n->outputs[i]->graph = to;
    }
    for (size_t i = 0; i < n->attribute_count; i++) {
        if (n->attributes[i].kind == ATTRIBUTE_GRAPH)
            n->attributes[i].graph->parent = to;
    }
}

static bool move_contents(graph *branch, node *before)
{
    graph *to = before->graph;
    for (node *n = branch->first, *next = NULL; n; n = next) {
        next = n->next;
        move_node(n, before);
    }
    branch->first = branch->last = NULL;
    for (size_t i = 0; i < branch->constants.count; i++) {
        branch->constants.items[i]->graph = to;
        if (!array_push(to->model->memory, &to->constants, branch->constants.items[i]))
            return false;
    }
    branch->constants.count = 0;
    return true;
}

bool inline_if(builder *b, node *n)
{
    double condition = 0;
    if (!node_is(n, "If") || !evaluate_uniform(node_input(n, 0), &condition))
        return false;
    const attribute *taken =
        node_attribute(n, condition != 0 ? "then_branch" : "else_branch", ATTRIBUTE_GRAPH);
    graph *branch = taken ? taken->graph : NULL;
    if (!branch || branch->inputs.count > 0 || branch->outputs.count != n->output_count)
        return false;
    value **results = arena_new(b->model->memory, value *, n->output_count);
    if (!results || !move_contents(branch, n))
        return !fail_memory(b->err);
    for (size_t i = 0; i < n->output_count; i++)
        results[i] = branch->outputs.items[i]->value;
    graph_clear_outputs(branch);
    for (size_t i = 0; i < n->output_count; i++) {
        if (n->outputs[i])
            pass_replace(b, n->outputs[i], results[i]);
    }
    return true;
}
