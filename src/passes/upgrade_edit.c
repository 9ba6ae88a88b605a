#include "passes/upgrade_edit.h"

#include <inttypes.h>

void upgrade_refuse(const upgrading *u, const char *why)
{
    const node *n = u->node;
    error_set(u->err, ERROR_UNSUPPORTED,
              "cannot raise the opset from %" PRId64 " to %" PRId64 ": the %s node%s%s %s\n"
              "Export the model again at that opset.",
              u->from, u->to, n->op, n->module[0] ? " " : "", n->module, why);
}

void upgrade_set_input(const upgrading *u, size_t index, value *v)
{
    if (failed(u->err))
        return;
    if (index < u->node->input_count || node_set_input_count(u->node, index + 1))
        node_set_input(u->node, index, v);
    else
        no_memory(u->err);
}

void upgrade_set(const upgrading *u, attribute a)
{
    if (!node_set_attribute(u->node, a))
        no_memory(u->err);
}

void upgrade_set_string(const upgrading *u, const char *name, const char *text)
{
    upgrade_set(u, (attribute){name, ATTRIBUTE_STRING, .string = text});
}

void upgrade_drop(const upgrading *u, const char *name)
{
    if (!node_remove_attribute(u->node, name))
        no_memory(u->err);
}

value *upgrade_constant(const upgrading *u, dtype type, extent size, const void *items)
{
    graph *g = u->node->graph;
    const tensor *t = tensor_from_bytes(g->model->memory, type, size, items, u->err);
    value *v = t ? graph_add_constant(g, NULL, t) : NULL;
    return v ? v : no_memory(u->err);
}

value *upgrade_ints(const upgrading *u, int_list numbers)
{
    return upgrade_constant(u, DTYPE_INT64, EXTENT((int64_t)numbers.count), numbers.items);
}

value *upgrade_add(const upgrading *u, const char *op, dtype type, value_list inputs,
                   attribute_list attributes)
{
    graph *g = u->node->graph;
    node *n = failed(u->err) ? NULL : graph_add_node(g, u->node, op, inputs.count, 1);
    value *v = n ? node_add_output(n, 0, NULL) : NULL;
    if (!v)
        return no_memory(u->err);
    n->module = u->node->module;
    v->type = type;
    for (size_t i = 0; i < inputs.count; i++)
        node_set_input(n, i, inputs.items[i]);
    for (size_t i = 0; i < attributes.count; i++) {
        if (!node_set_attribute(n, attributes.items[i]))
            return no_memory(u->err);
    }
    return v;
}
