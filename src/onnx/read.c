/* Graphs and nodes. Fields may come in any order, so a message is walked once per kind of field. */
#include "base/checked.h"
#include "base/text.h"
#include "onnx/decode.h"
#include "onnx/fields.h"
#include "onnx/onnx.h"

typedef struct name_scope {
    decoder *decoder;
    graph *graph;
    map values;
    const struct name_scope *outer;
} name_scope;

static void read_graph(decoder *d, wire_message message, graph *g, const name_scope *outer);

static void define(name_scope *s, value *v)
{
    decoder *d = s->decoder;
    if (v && v->name[0] == '\0')
        error_set(d->err, ERROR_INPUT, "%s has an input or weight without a name", d->source->path);
    else if (v && map_get(&s->values, v->name))
        error_set(d->err, ERROR_INPUT, "%s defines %s twice", d->source->path, v->name);
    else if (!v || !map_put(d->memory, &s->values, v->name, v))
        no_memory(d->err);
}

static value *look_up(const name_scope *s, const char *name)
{
    const decoder *d = s->decoder;
    for (; s; s = s->outer) {
        value *found = map_get(&s->values, name);
        if (found)
            return found;
    }
    error_set(d->err, ERROR_INPUT,
              "%s uses %s before defining it: it is missing, out of order or part of a cycle",
              d->source->path, name);
    return NULL;
}

static size_t count_fields(wire_message message, int number)
{
    size_t count = 0;
    for (wire_field f; wire_next(&message, &f);)
        count += f.number == number;
    return count;
}

static attribute read_attribute(name_scope *s, const wire_field *whole)
{
    wire_message message = wire_body(whole);
    const char *name = decode_name(message, ATTRIBUTE_FIELD_NAME);
    if (decode_attribute_type(message) != ATTRIBUTE_TYPE_GRAPH)
        return decode_attribute(s->decoder, message, name);
    wire_message body = {.source = message.source};
    decode_child(message, ATTRIBUTE_FIELD_GRAPH, &body);
    attribute a = {name, ATTRIBUTE_GRAPH, .graph = graph_new(s->graph->model, s->graph)};
    read_graph(s->decoder, body, a.graph, s);
    return a;
}

static void read_node_fields(name_scope *s, wire_message message, node *n)
{
    buffer other = {0};
    size_t inputs = 0;
    for (wire_field f; wire_next(&message, &f);) {
        if (f.number == NODE_INPUT) {
            const char *name = wire_string(&f);
            node_set_input(n, inputs++, name[0] ? look_up(s, name) : NULL);
        } else if (f.number == NODE_ATTRIBUTE) {
            n->attributes[n->attribute_count++] = read_attribute(s, &f);
        } else if (f.number == NODE_NAME) {
            n->module = wire_string(&f);
            n->name = n->module[0] ? n->module : NULL;
        } else if (f.number == NODE_DOMAIN) {
            const char *domain = wire_string(&f);
            n->domain = text_equal(domain, "ai.onnx") ? "" : domain;
        } else if (f.number != NODE_OUTPUT && f.number != NODE_OP) {
            wire_keep(&f, &other);
        }
    }
    n->other_fields = decode_keep(s->decoder, &other);
}

/* A Constant node that holds a tensor becomes a constant like any other, which stays in its file.
 */
static bool read_constant_node(name_scope *s, wire_message message)
{
    wire_message held;
    if (!text_equal(decode_name(message, NODE_OP), "Constant") ||
        decode_name(message, NODE_DOMAIN)[0] || count_fields(message, NODE_OUTPUT) != 1 ||
        !decode_child(message, NODE_ATTRIBUTE, &held))
        return false;
    value *v = decode_held_constant(s->decoder, held, s->graph, decode_name(message, NODE_OUTPUT));
    if (v)
        define(s, v);
    return v != NULL;
}

static void read_node(name_scope *s, const wire_field *whole)
{
    decoder *d = s->decoder;
    wire_message message = wire_body(whole);
    if (read_constant_node(s, message))
        return;
    node *n = graph_add_node(s->graph, NULL, decode_name(message, NODE_OP),
                             count_fields(message, NODE_INPUT), count_fields(message, NODE_OUTPUT));
    if (n)
        n->attributes = arena_new(d->memory, attribute, count_fields(message, NODE_ATTRIBUTE));
    if (!n || !n->attributes) {
        no_memory(d->err);
        return;
    }
    read_node_fields(s, message, n);
    size_t index = 0;
    for (wire_field f; wire_next(&message, &f);) {
        if (f.number == NODE_OUTPUT && f.body.end > f.body.at)
            define(s, node_add_output(n, index, wire_string(&f)));
        index += f.number == NODE_OUTPUT;
    }
}

static void read_initializer(name_scope *s, const wire_field *whole)
{
    define(s, decode_constant(s->decoder, wire_body(whole), s->graph, NULL));
}

static void read_sparse_initializer(name_scope *s, const wire_field *whole)
{
    wire_message values = {.source = whole->body.source};
    decode_child(wire_body(whole), SPARSE_VALUES, &values);
    value *v = graph_add_constant(s->graph, decode_name(values, TENSOR_NAME), NULL);
    define(s, v);
    if (!v)
        return;
    buffer field = {0};
    wire_keep(whole, &field);
    v->type = (dtype)decode_int(values, TENSOR_TYPE);
    v->is_sparse = true;
    v->encoded = decode_keep(s->decoder, &field);
}

static void read_input(name_scope *s, const wire_field *whole)
{
    wire_message message = wire_body(whole);
    const char *name = decode_name(message, VALUE_INFO_NAME);
    const value *known = map_get(&s->values, name);
    if (known && (known->constant || known->encoded.bytes))
        return; /* older exporters list weights as inputs too */
    value *v = graph_add_input(s->graph, name, DTYPE_UNKNOWN, SHAPE_UNKNOWN);
    define(s, v);
    if (v)
        decode_value_info(s->decoder, message, v);
}

static void read_inner_shape(name_scope *s, const wire_field *whole)
{
    wire_message message = wire_body(whole);
    value *v = map_get(&s->values, decode_name(message, VALUE_INFO_NAME));
    if (v && v->producer)
        decode_value_info(s->decoder, message, v);
}

static void read_output(name_scope *s, const wire_field *whole)
{
    value *v = look_up(s, decode_name(wire_body(whole), VALUE_INFO_NAME));
    if (v && !graph_add_output(s->graph, v))
        no_memory(s->decoder->err);
    read_inner_shape(s, whole);
}

static void read_graph(decoder *d, wire_message message, graph *g, const name_scope *outer)
{
    /* In the order in which they depend on each other. */
    static const struct step {
        int field;
        void (*read)(name_scope *s, const wire_field *whole);
    } steps[] = {
        {GRAPH_INITIALIZER, read_initializer},
        {GRAPH_SPARSE_INITIALIZER, read_sparse_initializer},
        {GRAPH_INPUT, read_input},
        {GRAPH_NODE, read_node},
        {GRAPH_VALUE_INFO, read_inner_shape},
        {GRAPH_OUTPUT, read_output},
        {0},
    };
    if (!g) {
        no_memory(d->err);
        return;
    }
    name_scope s = {.decoder = d, .graph = g, .outer = outer};
    for (const struct step *step = steps; step->read; step++) {
        wire_message again = message;
        for (wire_field f; wire_next(&again, &f);) {
            if (f.number == step->field)
                step->read(&s, &f);
        }
    }
    g->name = decode_name(message, GRAPH_NAME);
    buffer other = {0};
    for (wire_field f; wire_next(&message, &f);) {
        const struct step *step = steps;
        while (step->read && step->field != f.number)
            step++;
        if (!step->read && f.number != GRAPH_NAME)
            wire_keep(&f, &other);
    }
    g->other_fields = decode_keep(d, &other);
}

static void read_import(decoder *d, wire_message message, model *m)
{
    opset_import entry = {decode_name(message, OPSET_DOMAIN), decode_int(message, OPSET_VERSION)};
    if (text_in(entry.domain, TEXTS("", "ai.onnx")))
        m->opset = entry.version;
    else if (!array_push(d->memory, &m->imports, entry))
        no_memory(d->err);
}

static void read_property(decoder *d, wire_message message, model *m)
{
    property entry = {decode_name(message, ENTRY_KEY), decode_name(message, ENTRY_VALUE)};
    if (!array_push(d->memory, &m->metadata, entry))
        no_memory(d->err);
}

model *onnx_read(arena *memory, const char *path, error *err)
{
    decoder d = {.memory = memory, .source = file_open(memory, path, err), .err = err};
    model *m = d.source ? model_new(memory, 0) : NULL;
    if (!m)
        return no_memory(err);
    wire_message message = wire_open(memory, d.source, "an ONNX file", err);
    if (count_fields(message, MODEL_GRAPH) != 1)
        error_set(err, ERROR_INPUT, "%s is not an ONNX file: it holds no graph", path);
    buffer other = {0};
    for (wire_field f; wire_next(&message, &f);) {
        if (f.number == MODEL_IR_VERSION)
            m->ir_version = wire_int(&f);
        else if (f.number == MODEL_PRODUCER)
            m->producer = wire_string(&f);
        else if (f.number == MODEL_PRODUCER_VERSION)
            m->producer_version = wire_string(&f);
        else if (f.number == MODEL_METADATA)
            read_property(&d, wire_body(&f), m);
        else if (f.number == MODEL_GRAPH)
            read_graph(&d, wire_body(&f), m->graph, NULL);
        else if (f.number == MODEL_OPSET)
            read_import(&d, wire_body(&f), m);
        else
            wire_keep(&f, &other);
    }
    m->other_fields = decode_keep(&d, &other);
    return failed(err) ? NULL : m;
}
