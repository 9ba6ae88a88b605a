/* Adds nodes at a cursor, inferring each shape at once.
 *
 * After the first error every call gives a harmless poison value, never NULL, so build a whole
 * graph and check the error once. C leaves the order of arguments open: have at most one call
 * that adds a node or a constant in an argument list, or compilers will write different files. */
#pragma once

#include "base/checked.h"
#include "ir/graph.h"

typedef struct builder {
    model *model;
    graph *graph;
    node *before;       /* the cursor; NULL is the end of the graph */
    const char *module; /* what new nodes say they came from */
    error *err;
    value poison;

    /* For build/weights.h. */
    struct weight_index *weights;
    string_list missing;
    uint64_t parameters;
} builder;

void builder_start(builder *b, model *m, error *err);

typedef struct value_list {
    value *const *items;
    size_t count;
} value_list;

typedef struct attribute_list {
    const attribute *items;
    size_t count;
} attribute_list;

#define VALUES(...) \
    ((value_list){(value *[]){__VA_ARGS__}, sizeof((value *[]){__VA_ARGS__}) / sizeof(value *)})
#define ATTRIBUTES(...)                           \
    ((attribute_list){(attribute[]){__VA_ARGS__}, \
                      sizeof((attribute[]){__VA_ARGS__}) / sizeof(attribute)})
#define NO_ATTRIBUTES ((attribute_list){0})

#define INT_ATTRIBUTE(name, number) ((attribute){name, ATTRIBUTE_INT, .integer = (number)})
#define FLOAT_ATTRIBUTE(name, number) ((attribute){name, ATTRIBUTE_FLOAT, .real = (number)})
#define INTS_ATTRIBUTE(name, list) ((attribute){name, ATTRIBUTE_INTS, .integers = (list)})

/* A standard operator with one output. The attributes are copied. */
value *build_op(builder *b, const char *op, value_list inputs, attribute_list attributes);

/* With any number of outputs. NULL after an error. */
node *build_node(builder *b, const char *op, value_list inputs, attribute_list attributes,
                 size_t outputs);

/* One of ONNX Runtime's own operators, which have no shape rules. */
value *build_contrib_op(builder *b, const char *op, value_list inputs, attribute_list attributes,
                        dtype type, shape dims);

/* The same operation as `original` on other inputs, as many as it has. NULL after an error. */
node *build_like(builder *b, const node *original, value *const *inputs);

value *build_input(builder *b, const char *name, dtype type, shape dims);
void build_output(builder *b, const char *name, value *v);

/* `name` and `t` may be NULL after a failure. */
value *build_constant(builder *b, const char *name, const tensor *t);

/* Constants that are made once per model and found again by name. The first gives NULL if there
 * is none yet. */
value *build_find_shared(builder *b, const char *name);
value *build_shared(builder *b, const char *name, const tensor *t);

/* A vector that was worked out at conversion. The items are copied. */
value *build_vector(builder *b, const char *name, dtype type, const void *items, size_t count);

value *build_float(builder *b, float number);
value *build_byte(builder *b, dtype type, int number); /* int8 or uint8 */
value *build_int(builder *b, int64_t number);          /* an int64 scalar */
value *build_ints(builder *b, int_list numbers);       /* an int64 vector */

/* Notes in the model's facts that the current module's weights need more than 8 bits. */
void build_mark_delicate(builder *b);

/* A string in the model's arena; "" after an error. */
const char *build_text(builder *b, const char *format, ...) PRINTF_LIKE(2, 3);
