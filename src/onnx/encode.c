#include "onnx/encode.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/checked.h"
#include "base/text.h"
#include "onnx/fields.h"
#include "onnx/onnx.h"

enum {
    /* Shape inference reads small tensors, and cannot reach external ones. */
    SMALLEST_EXTERNAL = 1024,
    /* Loaders map large tensors, and Windows maps at multiples of 64 KiB. */
    SMALLEST_MAPPED = 1 << 20,
    MAPPED_ALIGNMENT = 64 << 10,
    PLAIN_ALIGNMENT = 4 << 10, /* a page, as onnx.proto recommends */
    SMALLEST_BORROWED = 64 << 10,
};

static void encode_graph(encoded_model *out, int field, const graph *g);

static void encode_shape(wire_writer *w, const shape *s)
{
    wire_mark whole = wire_begin(w, TENSOR_TYPE_SHAPE);
    for (int i = 0; i < s->rank; i++) {
        wire_mark one = wire_begin(w, SHAPE_DIM);
        if (s->dims[i].known)
            wire_put_int(w, DIM_SIZE, s->dims[i].size);
        else
            wire_put_string(w, DIM_SYMBOL, s->dims[i].symbol);
        wire_end(w, one);
    }
    wire_end(w, whole);
}

static void encode_value_info(wire_writer *w, int field, const value *v)
{
    wire_mark info = wire_begin(w, field);
    wire_put_string(w, VALUE_INFO_NAME, v->name);
    wire_put_raw(w, v->other_type.bytes, v->other_type.size);
    if (v->other_type.size == 0 && v->type != DTYPE_UNKNOWN) {
        wire_mark type = wire_begin(w, VALUE_INFO_TYPE);
        wire_mark tensor_type = wire_begin(w, TYPE_TENSOR);
        wire_put_int(w, TENSOR_TYPE_ELEMENT, v->type);
        if (v->shape.rank != RANK_UNKNOWN)
            encode_shape(w, &v->shape);
        wire_end(w, tensor_type);
        wire_end(w, type);
    }
    wire_end(w, info);
}

/* `declared` may be NULL. */
static void encode_edge(wire_writer *w, int field, const value *v, const map *declared)
{
    const declaration *known = declared ? map_get(declared, v->name) : NULL;
    if (!known) {
        encode_value_info(w, field, v);
        return;
    }
    wire_mark info = wire_begin(w, field);
    wire_put_string(w, VALUE_INFO_NAME, v->name);
    wire_mark type = wire_begin(w, VALUE_INFO_TYPE);
    if (known->tensor_fields.bytes) {
        wire_mark tensor_type = wire_begin(w, TYPE_TENSOR);
        wire_put_int(w, TENSOR_TYPE_ELEMENT, v->type == DTYPE_UNKNOWN ? known->type : v->type);
        wire_put_raw(w, known->tensor_fields.bytes, known->tensor_fields.size);
        wire_end(w, tensor_type);
    }
    wire_put_raw(w, known->type_fields.bytes, known->type_fields.size);
    wire_end(w, type);
    wire_put_raw(w, known->info_fields.bytes, known->info_fields.size);
    wire_end(w, info);
}

static void encode_entry(wire_writer *w, int field, const char *key, const char *text)
{
    wire_mark entry = wire_begin(w, field);
    wire_put_string(w, ENTRY_KEY, key);
    wire_put_string(w, ENTRY_VALUE, text);
    wire_end(w, entry);
}

static void encode_location(wire_writer *w, const char *name, uint64_t offset, size_t size)
{
    char number[24];
    encode_entry(w, TENSOR_EXTERNAL, "location", name);
    snprintf(number, sizeof number, "%" PRIu64, offset);
    encode_entry(w, TENSOR_EXTERNAL, "offset", number);
    snprintf(number, sizeof number, "%zu", size);
    encode_entry(w, TENSOR_EXTERNAL, "length", number);
    wire_put_int(w, TENSOR_LOCATION, LOCATION_EXTERNAL);
}

static void encode_external(encoded_model *out, const tensor *t)
{
    size_t size = tensor_bytes(t);
    /* What lies inside a model's file is not aligned. Large tensors are only packed or copied
     * from, but loops that may count on alignment read the small ones. */
    for (size_t i = 0; size >= SMALLEST_BORROWED && i < out->lent.count; i++) {
        if (out->lent.items[i].tensor == t) {
            encode_location(&out->wire, out->lender_name, out->lent.items[i].offset, size);
            return;
        }
    }
    uint64_t offset =
        round_up(out->data_size, size >= SMALLEST_MAPPED ? MAPPED_ALIGNMENT : PLAIN_ALIGNMENT);
    out->data_size = offset + size;
    if (!array_push(out->wire.memory, &out->data, (placement){.tensor = t, .offset = offset}))
        out->wire.bytes.failed = true;
    encode_location(&out->wire, out->data_name, offset, size);
}

static void encode_elements(encoded_model *out, const tensor *t)
{
    if (out->data_name && tensor_bytes(t) >= SMALLEST_EXTERNAL)
        encode_external(out, t);
    else if (t->bytes)
        wire_put_bytes(&out->wire, TENSOR_RAW, t->bytes, tensor_bytes(t));
    else
        wire_put_hole(&out->wire, TENSOR_RAW, tensor_bytes(t), t);
}

static void encode_constant(encoded_model *out, int field, const value *v)
{
    wire_writer *w = &out->wire;
    wire_mark start = wire_begin(w, field);
    for (int i = 0; v->constant && i < v->shape.rank; i++)
        wire_put_int(w, TENSOR_DIMS, v->shape.dims[i].size);
    wire_put_int(w, TENSOR_TYPE, v->type);
    wire_put_string(w, TENSOR_NAME, v->name);
    if (v->constant)
        encode_elements(out, v->constant);
    else
        wire_put_raw(w, v->encoded.bytes, v->encoded.size);
    wire_end(w, start);
}

static void encode_initializer(encoded_model *out, const value *v)
{
    if (!v->is_sparse) {
        encode_constant(out, GRAPH_INITIALIZER, v);
        return;
    }
    wire_mark start = wire_begin(&out->wire, GRAPH_SPARSE_INITIALIZER);
    encode_constant(out, SPARSE_VALUES, v);
    wire_put_raw(&out->wire, v->sparse_layout->bytes, v->sparse_layout->size);
    wire_end(&out->wire, start);
}

static void encode_held_tensor(encoded_model *out, const tensor *t)
{
    wire_writer *w = &out->wire;
    wire_mark start = wire_begin(w, ATTRIBUTE_FIELD_TENSOR);
    for (int i = 0; i < t->size.rank; i++)
        wire_put_int(w, TENSOR_DIMS, t->size.dims[i]);
    wire_put_int(w, TENSOR_TYPE, t->type);
    encode_elements(out, t);
    wire_end(w, start);
}

/* Gives the attribute_type, or 0 if that is written already. */
static int encode_attribute_value(encoded_model *out, const attribute *a)
{
    wire_writer *w = &out->wire;
    switch (a->kind) {
    case ATTRIBUTE_INT:
        wire_put_int(w, ATTRIBUTE_FIELD_INT, a->integer);
        return ATTRIBUTE_TYPE_INT;
    case ATTRIBUTE_FLOAT:
        wire_put_float(w, ATTRIBUTE_FIELD_FLOAT, a->real);
        return ATTRIBUTE_TYPE_FLOAT;
    case ATTRIBUTE_INTS:
        for (size_t i = 0; i < a->integers.count; i++)
            wire_put_int(w, ATTRIBUTE_FIELD_INTS, a->integers.items[i]);
        return ATTRIBUTE_TYPE_INTS;
    case ATTRIBUTE_FLOATS:
        for (size_t i = 0; i < a->reals.count; i++)
            wire_put_float(w, ATTRIBUTE_FIELD_FLOATS, a->reals.items[i]);
        return ATTRIBUTE_TYPE_FLOATS;
    case ATTRIBUTE_STRING:
        wire_put_string(w, ATTRIBUTE_FIELD_STRING, a->string);
        return ATTRIBUTE_TYPE_STRING;
    case ATTRIBUTE_TENSOR:
        encode_held_tensor(out, a->tensor);
        return ATTRIBUTE_TYPE_TENSOR;
    case ATTRIBUTE_GRAPH:
        encode_graph(out, a->in_list ? ATTRIBUTE_FIELD_GRAPHS : ATTRIBUTE_FIELD_GRAPH, a->graph);
        return a->in_list ? ATTRIBUTE_TYPE_GRAPHS : ATTRIBUTE_TYPE_GRAPH;
    case ATTRIBUTE_ENCODED:
        wire_put_raw(w, a->encoded.bytes, a->encoded.size);
        break;
    }
    return 0;
}

static void encode_attributes(encoded_model *out, const node *n)
{
    wire_writer *w = &out->wire;
    for (size_t i = 0; i < n->attribute_count;) {
        const attribute *a = &n->attributes[i++];
        wire_mark start = wire_begin(w, NODE_ATTRIBUTE);
        wire_put_string(w, ATTRIBUTE_FIELD_NAME, a->name);
        int type = encode_attribute_value(out, a);
        while (a->in_list && i < n->attribute_count && text_equal(n->attributes[i].name, a->name))
            encode_attribute_value(out, &n->attributes[i++]);
        if (type > 0)
            wire_put_int(w, ATTRIBUTE_FIELD_TYPE, type);
        wire_end(w, start);
    }
}

static void encode_node(encoded_model *out, const node *n)
{
    wire_writer *w = &out->wire;
    wire_mark start = wire_begin(w, GRAPH_NODE);
    for (size_t i = 0; i < n->input_count; i++)
        wire_put_string(w, NODE_INPUT, node_input(n, i) ? node_input(n, i)->name : "");
    for (size_t i = 0; i < n->output_count; i++)
        wire_put_string(w, NODE_OUTPUT, n->outputs[i] ? n->outputs[i]->name : "");
    wire_put_string(w, NODE_NAME, n->name);
    wire_put_string(w, NODE_OP, n->op);
    encode_attributes(out, n);
    wire_put_string(w, NODE_DOMAIN, n->domain[0] ? n->domain : NULL);
    wire_put_raw(w, n->other_fields.bytes, n->other_fields.size);
    wire_end(w, start);
}

/* ONNX Runtime fuses some nodes only where it is told that two shapes are the same. */
static void encode_inner_shapes(wire_writer *w, const node *n)
{
    for (size_t i = 0; i < n->output_count; i++) {
        const value *v = n->outputs[i];
        if (v && (v->type != DTYPE_UNKNOWN || v->other_type.size > 0) && !value_is_output(v))
            encode_value_info(w, GRAPH_VALUE_INFO, v);
    }
}

static void encode_graph(encoded_model *out, int field, const graph *g)
{
    wire_writer *w = &out->wire;
    wire_mark start = wire_begin(w, field);
    for (const node *n = g->first; n; n = n->next)
        encode_node(out, n);
    wire_put_string(w, GRAPH_NAME, g->name);
    for (size_t i = 0; i < g->constants.count; i++) {
        if (g->constants.items[i]->uses)
            encode_initializer(out, g->constants.items[i]);
    }
    for (size_t i = 0; i < g->inputs.count; i++)
        encode_edge(w, GRAPH_INPUT, g->inputs.items[i],
                    g->parent ? NULL : &g->model->declared_inputs);
    for (size_t i = 0; i < g->outputs.count; i++)
        encode_edge(w, GRAPH_OUTPUT, g->outputs.items[i]->value,
                    g->parent ? NULL : &g->model->declared_outputs);
    for (const node *n = g->first; n; n = n->next)
        encode_inner_shapes(w, n);
    wire_put_raw(w, g->other_fields.bytes, g->other_fields.size);
    wire_end(w, start);
}

static void encode_import(wire_writer *w, const char *domain, int64_t version)
{
    wire_mark opset = wire_begin(w, MODEL_OPSET);
    wire_put_string(w, OPSET_DOMAIN, domain);
    wire_put_int(w, OPSET_VERSION, version);
    wire_end(w, opset);
}

void encode_model(encoded_model *out, const model *m)
{
    wire_writer *w = &out->wire;
    wire_put_int(w, MODEL_IR_VERSION, onnx_ir_version(m));
    wire_put_string(w, MODEL_PRODUCER, m->producer);
    wire_put_string(w, MODEL_PRODUCER_VERSION, m->producer_version);
    encode_graph(out, MODEL_GRAPH, m->graph);
    if (m->opset > 0)
        encode_import(w, "", m->opset);
    for (size_t i = 0; i < m->imports.count; i++)
        encode_import(w, m->imports.items[i].domain, m->imports.items[i].version);
    for (size_t i = 0; i < m->metadata.count; i++)
        encode_entry(w, MODEL_METADATA, m->metadata.items[i].key, m->metadata.items[i].text);
    wire_put_raw(w, m->other_fields.bytes, m->other_fields.size);
}
