/* Graphs and nodes. Fields may come in any order, so a message is walked once per kind of field. */
#include "base/checked.h"
#include "base/text.h"
#include "onnx/fields.h"
#include "onnx/read.h"

enum { DEEPEST_SCOPE = 100, MOST_ATTRIBUTES = 1024 };

name_scope scope_inside(const name_scope *s, graph *g)
{
    decoder *d = s->decoder;
    if (s->depth >= DEEPEST_SCOPE)
        error_set(d->err, ERROR_UNSUPPORTED, "%s nests subgraphs and calls more than %d deep",
                  d->source->path, DEEPEST_SCOPE);
    return (name_scope){d, g, .outer = s, .call = s->call, .depth = s->depth + 1};
}

void scope_define(name_scope *s, const char *name, value *v)
{
    decoder *d = s->decoder;
    if (name[0] == '\0')
        error_set(d->err, ERROR_INPUT, "%s has an input or weight without a name", d->source->path);
    else if (map_get(&s->values, name))
        error_set(d->err, ERROR_INPUT, "%s defines %s twice", d->source->path, name);
    else if (!map_put(&d->scratch, &s->values, name, v ? v : &d->left_out))
        no_memory(d->err);
}

/* For a value that was just made, under the name that the file gives it. */
static void define(name_scope *s, value *v)
{
    if (!v) {
        no_memory(s->decoder->err);
        return;
    }
    scope_define(s, v->name, v);
    v->name = call_qualify(s, v->name);
}

value *scope_look_up(const name_scope *s, const char *name)
{
    decoder *d = s->decoder;
    for (; s; s = s->outer) {
        value *found = map_get(&s->values, name);
        if (found)
            return found == &d->left_out ? NULL : found;
    }
    if (!failed(d->err))
        d->undefined = name;
    error_set(d->err, ERROR_INPUT, "%s uses %s, but its definition is missing", d->source->path,
              name);
    return NULL;
}

static attribute read_subgraph(const name_scope *s, const bound_attribute *bound, wire_message body)
{
    name_scope inner = scope_inside(s, graph_new(s->graph->model, s->graph));
    inner.outer = bound->scope;
    inner.call = bound->scope->call;
    if (inner.graph)
        read_graph(&inner, body);
    else
        no_memory(inner.decoder->err);
    return (attribute){bound->name, ATTRIBUTE_GRAPH, .graph = inner.graph};
}

static void read_attribute(name_scope *s, const bound_attribute *bound, buffer *attributes)
{
    wire_message message = bound->message;
    int64_t type = decode_attribute_type(message);
    int field = type == ATTRIBUTE_TYPE_GRAPHS ? ATTRIBUTE_FIELD_GRAPHS : ATTRIBUTE_FIELD_GRAPH;
    if ((type != ATTRIBUTE_TYPE_GRAPH && type != ATTRIBUTE_TYPE_GRAPHS) ||
        decode_count(message, field) == 0) {
        attribute a = decode_attribute(s->decoder, message, bound->name);
        buffer_append(attributes, &a, sizeof a);
        return;
    }
    for (wire_field f; wire_next(&message, &f);) {
        if (f.number != field)
            continue;
        attribute a = read_subgraph(s, bound, wire_body(&f));
        a.in_list = type == ATTRIBUTE_TYPE_GRAPHS;
        buffer_append(attributes, &a, sizeof a);
    }
}

static void read_node_fields(name_scope *s, wire_message message, node *n)
{
    buffer attributes = {0};
    buffer other = {0};
    size_t inputs = 0;
    size_t named = 0;
    bound_attribute bound;
    for (wire_field f; wire_next(&message, &f);) {
        if (f.number == NODE_INPUT) {
            const char *name = wire_string(&f);
            node_set_input(n, inputs++, name[0] ? scope_look_up(s, name) : NULL);
        } else if (f.number == NODE_ATTRIBUTE) {
            if (++named > MOST_ATTRIBUTES)
                error_set(s->decoder->err, ERROR_UNSUPPORTED,
                          "%s: a node has more than the limit of %d attributes",
                          s->decoder->source->path, MOST_ATTRIBUTES);
            else if (call_bind(s, wire_body(&f), &bound))
                read_attribute(s, &bound, &attributes);
        } else if (f.number != NODE_OUTPUT && f.number != NODE_OP && f.number != NODE_NAME &&
                   f.number != NODE_DOMAIN) {
            wire_keep(&f, &other);
        }
    }
    byte_span kept = decode_keep(s->decoder, &attributes);
    n->attributes = (attribute *)kept.bytes;
    n->attribute_count = kept.size / sizeof(attribute);
    n->other_fields = decode_keep(s->decoder, &other);
}

/* What a Constant node holds becomes a constant like any other, which stays in its file. */
static bool read_constant_node(name_scope *s, wire_message message)
{
    wire_message held;
    bound_attribute bound;
    if (decode_count(message, NODE_OUTPUT) != 1 || decode_count(message, NODE_INPUT) != 0 ||
        decode_count(message, NODE_ATTRIBUTE) != 1 ||
        !decode_child(message, NODE_ATTRIBUTE, &held) || !call_bind(s, held, &bound))
        return false;
    value *v = decode_held_constant(s->decoder, bound.message, s->graph,
                                    decode_name(message, NODE_OUTPUT));
    if (v)
        define(s, v);
    return v != NULL;
}

static void read_node(name_scope *s, wire_message message)
{
    if (call_expand(s, message))
        return;
    const char *op = decode_name(message, NODE_OP);
    const char *domain = decode_domain(message, NODE_DOMAIN);
    if (!domain[0] && text_equal(op, "Constant") && read_constant_node(s, message))
        return;
    node *n = graph_add_node(s->graph, NULL, op, decode_count(message, NODE_INPUT),
                             decode_count(message, NODE_OUTPUT));
    if (!n) {
        no_memory(s->decoder->err);
        return;
    }
    const char *name = decode_name(message, NODE_NAME);
    n->domain = domain;
    n->module = call_qualify(s, name);
    n->name = name[0] ? n->module : NULL;
    read_node_fields(s, message, n);
    size_t index = 0;
    for (wire_field f; wire_next(&message, &f);) {
        if (f.number == NODE_OUTPUT && f.body.end > f.body.at)
            define(s, node_add_output(n, index, wire_string(&f)));
        index += f.number == NODE_OUTPUT;
    }
}

void read_nodes(name_scope *s, wire_message message, int field_number)
{
    if (s->decoder->sorts) {
        message_list nodes = nodes_in_order(s->decoder, message, field_number);
        for (size_t i = 0; i < nodes.count && !failed(s->decoder->err); i++)
            read_node(s, nodes.items[i]);
        return;
    }
    for (wire_field f; wire_next(&message, &f);) {
        if (f.number == field_number)
            read_node(s, wire_body(&f));
    }
}

static void read_initializer(name_scope *s, wire_message message)
{
    define(s, decode_constant(s->decoder, message, s->graph, NULL));
}

static void read_sparse_initializer(name_scope *s, wire_message message)
{
    define(s, decode_sparse_constant(s->decoder, message, s->graph));
}

static void read_input(name_scope *s, wire_message message)
{
    const char *name = decode_name(message, VALUE_INFO_NAME);
    const value *known = map_get(&s->values, name);
    if (known && (known->constant || known->encoded.bytes))
        return; /* older exporters list weights as inputs too */
    value *v = graph_add_input(s->graph, name, DTYPE_UNKNOWN, SHAPE_UNKNOWN);
    define(s, v);
    if (v)
        decode_value_info(s->decoder, message, v);
    if (!s->graph->parent)
        decode_declaration(s->decoder, message, &s->graph->model->declared_inputs);
}

static void read_inner_shape(name_scope *s, wire_message message)
{
    value *v = map_get(&s->values, decode_name(message, VALUE_INFO_NAME));
    if (v && v->producer)
        decode_value_info(s->decoder, message, v);
}

static void read_output(name_scope *s, wire_message message)
{
    decoder *d = s->decoder;
    const char *name = decode_name(message, VALUE_INFO_NAME);
    value *v = scope_look_up(s, name);
    if (!v)
        error_set(d->err, ERROR_INPUT, "%s: a subgraph gives %s, which a call leaves out",
                  d->source->path, name);
    else if (!graph_add_output(s->graph, v))
        no_memory(d->err);
    read_inner_shape(s, message);
    if (!s->graph->parent)
        decode_declaration(d, message, &s->graph->model->declared_outputs);
}

static void read_each(name_scope *s, wire_message message, int field_number,
                      void (*read)(name_scope *s, wire_message message))
{
    for (wire_field f; wire_next(&message, &f);) {
        if (f.number == field_number)
            read(s, wire_body(&f));
    }
}

void read_graph(name_scope *s, wire_message message)
{
    /* In the order in which they depend on each other. */
    read_each(s, message, GRAPH_INITIALIZER, read_initializer);
    read_each(s, message, GRAPH_SPARSE_INITIALIZER, read_sparse_initializer);
    read_each(s, message, GRAPH_INPUT, read_input);
    read_nodes(s, message, GRAPH_NODE);
    read_each(s, message, GRAPH_VALUE_INFO, read_inner_shape);
    read_each(s, message, GRAPH_OUTPUT, read_output);
    s->graph->name = decode_name(message, GRAPH_NAME);
    s->graph->other_fields =
        decode_rest(s->decoder, message, MESSAGE_OTHER,
                    INTS(GRAPH_INITIALIZER, GRAPH_SPARSE_INITIALIZER, GRAPH_INPUT, GRAPH_NODE,
                         GRAPH_VALUE_INFO, GRAPH_OUTPUT, GRAPH_NAME));
}
