#include "build/builder.h"

#include <inttypes.h>
#include <string.h>

#include "ops/operators.h"

void builder_start(builder *b, model *m, error *err)
{
    *b = (builder){.model = m, .graph = m->graph, .module = "", .err = err};
    b->poison = (value){.name = "poison", .shape = SHAPE_UNKNOWN, .graph = m->graph};
}

static value *or_poison(builder *b, value *v)
{
    if (!v)
        no_memory(b->err);
    return v ? v : &b->poison;
}

static bool copy_attributes(node *n, attribute_list attributes)
{
    arena *memory = n->graph->model->memory;
    n->attributes = arena_copy(memory, attributes.items, attributes.count * sizeof(attribute));
    if (!n->attributes)
        return false;
    n->attribute_count = attributes.count;
    for (size_t i = 0; i < attributes.count; i++) {
        int_list *list = &n->attributes[i].integers;
        if (n->attributes[i].kind != ATTRIBUTE_INTS)
            continue;
        list->items = arena_copy(memory, list->items, list->count * sizeof(int64_t));
        if (!list->items)
            return false;
    }
    return true;
}

/* With nothing inferred. */
static node *add_node(builder *b, const char *op, value_list inputs, attribute_list attributes,
                      size_t outputs)
{
    if (failed(b->err))
        return NULL;
    node *n = graph_add_node(b->graph, b->before, op, inputs.count, outputs);
    if (!n || !copy_attributes(n, attributes))
        return no_memory(b->err);
    n->module = b->module;
    for (size_t i = 0; i < inputs.count; i++)
        node_set_input(n, i, inputs.items[i]);
    for (size_t i = 0; i < outputs; i++) {
        if (!node_add_output(n, i, NULL))
            return no_memory(b->err);
    }
    return n;
}

node *build_node(builder *b, const char *op, value_list inputs, attribute_list attributes,
                 size_t outputs)
{
    node *n = add_node(b, op, inputs, attributes, outputs);
    return n && operator_infer(n, b->err) ? n : NULL;
}

value *build_op(builder *b, const char *op, value_list inputs, attribute_list attributes)
{
    const node *n = build_node(b, op, inputs, attributes, 1);
    return n ? n->outputs[0] : &b->poison;
}

value *build_contrib_op(builder *b, const char *op, value_list inputs, attribute_list attributes,
                        dtype type, shape dims)
{
    node *n = add_node(b, op, inputs, attributes, 1);
    if (!n)
        return &b->poison;
    n->domain = CONTRIB_DOMAIN;
    if (model_import(b->model, CONTRIB_DOMAIN) == 0 &&
        !model_set_import(b->model, CONTRIB_DOMAIN, 1))
        no_memory(b->err);
    n->outputs[0]->type = type;
    n->outputs[0]->shape = dims;
    return n->outputs[0];
}

node *build_like(builder *b, const node *original, value *const *inputs)
{
    return build_node(b, original->op, (value_list){inputs, original->input_count},
                      (attribute_list){original->attributes, original->attribute_count},
                      original->output_count);
}

value *build_input(builder *b, const char *name, dtype type, shape dims)
{
    return or_poison(b, graph_add_input(b->graph, name, type, dims));
}

void build_output(builder *b, const char *name, value *v)
{
    if (failed(b->err))
        return;
    v->name = name;
    if (!graph_add_output(b->graph, v))
        no_memory(b->err);
}

/* Constants go in the main graph, where every subgraph sees them. */
value *build_constant(builder *b, const char *name, const tensor *t)
{
    return or_poison(b, t && !failed(b->err) ? graph_add_constant(b->model->graph, name, t) : NULL);
}

value *build_find_shared(builder *b, const char *name)
{
    return map_get(&b->model->literals, name);
}

value *build_shared(builder *b, const char *name, const tensor *t)
{
    value *v = build_constant(b, name, t);
    if (!failed(b->err) && !map_put(b->model->memory, &b->model->literals, name, v))
        no_memory(b->err);
    return v;
}

static value *literal(builder *b, const char *name, dtype type, extent size, const void *bytes)
{
    value *known = build_find_shared(b, name);
    if (known)
        return known;
    return build_shared(b, name, tensor_from_bytes(b->model->memory, type, size, bytes, b->err));
}

value *build_vector(builder *b, const char *name, dtype type, const void *items, size_t count)
{
    if (!items)
        return or_poison(b, NULL);
    return literal(b, name, type, EXTENT((int64_t)count), items);
}

/* Named by its bits, which no locale can spell another way. */
value *build_float(builder *b, float number)
{
    uint32_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    return literal(b, build_text(b, "float32_%08" PRIx32, bits), DTYPE_FLOAT32, (extent){0},
                   &number);
}

value *build_byte(builder *b, dtype type, int number)
{
    uint8_t byte = (uint8_t)number;
    return literal(b, build_text(b, "%s_%d", dtype_name(type), number), type, (extent){0}, &byte);
}

value *build_int(builder *b, int64_t number)
{
    return literal(b, build_text(b, "int64_%" PRId64, number), DTYPE_INT64, (extent){0}, &number);
}

value *build_ints(builder *b, int_list numbers)
{
    buffer listed = {0};
    for (size_t i = 0; i < numbers.count; i++)
        buffer_printf(&listed, "_%" PRId64, numbers.items[i]);
    if (listed.failed)
        no_memory(b->err);
    const char *name = build_text(b, "int64s%s", buffer_text(&listed));
    buffer_free(&listed);
    return build_vector(b, name, DTYPE_INT64, numbers.items, numbers.count);
}

const char *build_text(builder *b, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(b->model->memory, format, arguments);
    va_end(arguments);
    if (!text)
        no_memory(b->err);
    return text ? text : "";
}

void build_mark_delicate(builder *b)
{
    if (!array_push(b->model->memory, &b->model->facts.delicate, b->module))
        no_memory(b->err);
}
