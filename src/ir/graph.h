/* The graph that every source is turned into and every pass works on.
 * Everything lives in the model's arena; functions that allocate give NULL or false when memory
 * runs out. Strings and attribute arrays are not copied. One thread at a time. */
#pragma once

#include "base/map.h"
#include "ir/shape.h"

#define CONTRIB_DOMAIN "com.microsoft"

typedef struct model model;
typedef struct graph graph;
typedef struct node node;
typedef struct value value;

typedef struct byte_span {
    const void *bytes;
    size_t size;
} byte_span;

/* One place where a value is read: a node's input, or a graph's output. */
typedef struct use {
    value *value; /* NULL for an optional input that is left out */
    node *node;   /* NULL for a graph's output */
    struct use *previous, *next;
} use;

struct value {
    size_t id;        /* below the model's value_count; passes index side arrays with it */
    const char *name; /* may be NULL, or clash, until model_assign_names */
    dtype type;
    shape shape;
    graph *graph;
    node *producer; /* NULL for inputs and constants */
    /* For types of less than a byte, the packed bytes. NULL for strings, unknown types, more than
     * MAX_RANK axes and sparse constants, which are `encoded` instead. */
    const tensor *constant;
    byte_span encoded;              /* a TensorProto without its name and type */
    const byte_span *sparse_layout; /* the encoded indices and shape that go with it */
    bool is_sparse;
    unsigned output_uses; /* how many of its uses are outputs of graphs */
    use *uses;
    const dim *contents; /* the elements of a short integer vector or scalar, as far as known */
    struct value_statistics *statistics; /* NULL unless they were recorded */
    byte_span other_type;                /* the encoded type of a value that is not a tensor */
};

typedef enum attribute_kind {
    ATTRIBUTE_INT,
    ATTRIBUTE_FLOAT,
    ATTRIBUTE_INTS,
    ATTRIBUTE_FLOATS,
    ATTRIBUTE_STRING, /* without NULs */
    ATTRIBUTE_TENSOR, /* of a type with whole bytes */
    ATTRIBUTE_GRAPH,
    ATTRIBUTE_ENCODED, /* anything else: its fields but the name, as its file had them */
} attribute_kind;

typedef struct int_list {
    const int64_t *items;
    size_t count;
} int_list;

#define INTS(...) \
    ((int_list){(const int64_t[]){__VA_ARGS__}, sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)})

typedef struct float_list {
    const float *items;
    size_t count;
} float_list;

typedef struct attribute {
    const char *name;
    attribute_kind kind;
    union {
        int64_t integer;
        float real;
        int_list integers;
        float_list reals;
        const char *string;
        const tensor *tensor;
        graph *graph;
        byte_span encoded;
    };
    bool in_list; /* a list of graphs is a run of ATTRIBUTE_GRAPH with one name and this set */
} attribute;

struct node {
    const char *op;
    const char *domain; /* "" for standard operators */
    const char *module; /* where in the source model it came from; kept through every pass */
    const char *name;   /* may be NULL until model_assign_names */
    use *inputs;
    value **outputs; /* NULL for an optional output that is left out */
    attribute *attributes;
    size_t input_count, output_count, attribute_count;
    graph *graph;
    node *previous, *next;
    byte_span other_fields; /* what its file held beyond the above, to be written back */
};

/* Nodes are in topological order, and may read values of the enclosing graphs. */
struct graph {
    model *model;
    graph *parent;
    const char *name;
    node *first, *last;
    ARRAY(value *) inputs, constants;
    ARRAY(use *) outputs;
    byte_span other_fields;
};

/* What a builder knows and passes could not find out. */
typedef struct model_facts {
    /* [batch, sequence], 0 at padding. From the first product with weights on, padded positions
     * reach real ones only where this hides them. NULL if the model takes no mask. */
    value *mask;
    /* Before that, real positions read their padded neighbours, so padding changes results. */
    bool reads_padding;
    /* Position 0 is read even where it is padding. */
    bool reads_first_token;
    /* The modules whose weights need more than 8 bits. */
    string_list delicate;
} model_facts;

typedef struct opset_import {
    const char *domain;
    int64_t version;
} opset_import;

typedef struct property {
    const char *key, *text;
} property;

/* What a file says of one of its inputs or outputs, the fields as it had them. It is written back
 * whatever has been inferred since; only the element type follows the value's. */
typedef struct declaration {
    dtype type;
    byte_span info_fields, type_fields;
    byte_span tensor_fields; /* the shape; NULL if it is no tensor */
} declaration;

struct model {
    arena *memory;
    graph *graph;
    int64_t opset;               /* of the standard operators */
    ARRAY(opset_import) imports; /* of the other domains */
    int64_t ir_version;          /* 0 for the lowest that fits */
    const char *producer, *producer_version;
    ARRAY(property) metadata;
    map declared_inputs, declared_outputs; /* declarations by name; shared with clones */
    string_list data_paths;                /* the side files that it was read from */
    model_facts facts;
    size_t value_count;
    map literals; /* small constants by name, so that builders share them */
    byte_span other_fields;
};

model *model_new(arena *memory, int64_t opset);

/* The opset of a domain; 0 if it is not imported. */
int64_t model_import(const model *m, const char *domain);

/* Adds or replaces. */
bool model_set_import(model *m, const char *domain, int64_t version);

graph *graph_new(model *m, graph *parent);

/* Of unknown type and shape, and attached to nothing yet. */
value *value_new(graph *g, const char *name);

value *graph_add_input(graph *g, const char *name, dtype type, shape dims);
value *graph_add_constant(graph *g, const char *name, const tensor *constant);
bool graph_add_output(graph *g, value *v);
void graph_clear_outputs(graph *g);

/* Inserts a node without inputs or outputs set, before `before` or else at the end. */
node *graph_add_node(graph *g, node *before, const char *op, size_t inputs, size_t outputs);
value *node_add_output(node *n, size_t index, const char *name);
void node_set_input(node *n, size_t index, value *v);

/* Inputs that this adds are left out, until they are set. */
bool node_set_input_count(node *n, size_t count);

/* A copy of `v` without a name, made by an Identity at the end of the graph. */
value *graph_add_identity(graph *g, value *v);

/* Makes a graph give another value as an output, and changes no name. */
void graph_set_output(graph *g, size_t index, value *v);

/* Its outputs must have no uses. */
void node_remove(node *n);

/* Moves every use. An output of the model keeps its name, so `replacement` must be free to take it.
 */
void value_replace(value *old, value *replacement);

bool value_is_output(const value *v);

/* The node that reads `v`, if there is exactly one use and it is a node's. */
node *value_only_reader(const value *v);

/* Whether `n` is not NULL and is this standard operator. */
bool node_is(const node *n, const char *op);

/* NULL if it is left out. */
value *node_input(const node *n, size_t index);

const attribute *node_attribute(const node *n, const char *name, attribute_kind kind);
int64_t node_int(const node *n, const char *name, int64_t fallback);
float node_float(const node *n, const char *name, float fallback);
const char *node_string(const node *n, const char *name, const char *fallback);

/* Adds it, or replaces the one of its name. Both give the node a new array, since nodes may share
 * one, and are not for attributes that hold graphs. What `a` points to is not copied. */
bool node_set_attribute(node *n, attribute a);
bool node_remove_attribute(node *n, const char *name);

/* Whether `v` is defined in `g` or in a graph that encloses it. */
bool graph_sees(const graph *g, const value *v);

/* Calls `visit` on a graph and then on those nested in it, until it returns false. */
bool graph_visit(graph *g, bool (*visit)(graph *g, void *context), void *context);
