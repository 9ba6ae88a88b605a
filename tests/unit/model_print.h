/* A model as text, a line for each node. */
#pragma once

#include <inttypes.h>

#include "ir/model.h"

static void print_graph(const graph *g, int indent, buffer *out);

static void print_name(const value *v, const char *separator, buffer *out)
{
    if (v && !v->name)
        buffer_printf(out, "%s%%%zu", separator, v->id);
    else
        buffer_printf(out, "%s%s", separator, v ? v->name : "-");
}

static void print_definition(const value *v, const char *separator, buffer *out)
{
    print_name(v, separator, out);
    if (v) {
        buffer_printf(out, ": %s", dtype_name(v->type));
        shape_print(&v->shape, out);
    }
}

static void print_attribute(const attribute *a, int indent, buffer *out)
{
    buffer_printf(out, " %s=", a->name);
    switch (a->kind) {
    case ATTRIBUTE_INT:
        buffer_printf(out, "%" PRId64, a->integer);
        break;
    case ATTRIBUTE_FLOAT:
        buffer_printf(out, "%g", a->real);
        break;
    case ATTRIBUTE_INTS:
        for (size_t i = 0; i < a->integers.count; i++)
            buffer_printf(out, "%s%" PRId64, i > 0 ? "," : "", a->integers.items[i]);
        break;
    case ATTRIBUTE_FLOATS:
        for (size_t i = 0; i < a->reals.count; i++)
            buffer_printf(out, "%s%g", i > 0 ? "," : "", a->reals.items[i]);
        break;
    case ATTRIBUTE_STRING:
        buffer_printf(out, "\"%s\"", a->string);
        break;
    case ATTRIBUTE_TENSOR:
        buffer_printf(out, "%s%s", dtype_name(a->tensor->type), extent_print(a->tensor->size).text);
        break;
    case ATTRIBUTE_GRAPH:
        buffer_printf(out, "{\n");
        print_graph(a->graph, indent + 2, out);
        buffer_printf(out, "%*s}", indent, "");
        break;
    case ATTRIBUTE_ENCODED:
        buffer_printf(out, "<%zu bytes>", a->encoded.size);
        break;
    }
}

static void print_node(const node *n, int indent, buffer *out)
{
    buffer_printf(out, "%*s", indent, "");
    for (size_t i = 0; i < n->output_count; i++)
        print_definition(n->outputs[i], i > 0 ? ", " : "", out);
    buffer_printf(out, " = %s%s%s(", n->domain, n->domain[0] ? "." : "", n->op);
    for (size_t i = 0; i < n->input_count; i++)
        print_name(node_input(n, i), i > 0 ? ", " : "", out);
    buffer_printf(out, ")");
    for (size_t i = 0; i < n->attribute_count; i++)
        print_attribute(&n->attributes[i], indent, out);
    buffer_printf(out, "\n");
}

static void print_graph(const graph *g, int indent, buffer *out)
{
    buffer_printf(out, "%*sinput", indent, "");
    for (size_t i = 0; i < g->inputs.count; i++)
        print_definition(g->inputs.items[i], i > 0 ? ", " : " ", out);
    buffer_printf(out, "\n");
    for (const node *n = g->first; n; n = n->next)
        print_node(n, indent, out);
    buffer_printf(out, "%*soutput", indent, "");
    for (size_t i = 0; i < g->outputs.count; i++)
        print_name(g->outputs.items[i]->value, i > 0 ? ", " : " ", out);
    buffer_printf(out, "\n");
}

static void model_print(const model *m, buffer *out)
{
    print_graph(m->graph, 0, out);
}
