/* For this folder only: what reading graphs and expanding calls share. */
#pragma once

#include "onnx/decode.h"

/* The names of a graph, or of the body of a function as one call expands it. */
typedef struct name_scope {
    decoder *decoder;
    graph *graph;
    map values;
    const struct name_scope *outer;
    const struct call *call; /* NULL outside functions */
    int depth;
} name_scope;

/* An AttributeProto, with the scope whose names a graph in it would use. */
typedef struct bound_attribute {
    const char *name;
    wire_message message;
    const name_scope *scope;
} bound_attribute;

typedef ARRAY(wire_message) message_list;

/* read.c */

/* Adds an OperatorSetIdProto to the model. */
void read_import(decoder *d, wire_message message, model *m);

/* read_graph.c */

void read_graph(name_scope *s, wire_message message);
void read_nodes(name_scope *s, wire_message message, int field_number);

/* An empty scope one level further in. Too deep a level is an error. */
name_scope scope_inside(const name_scope *s, graph *g);

/* A NULL value is an optional input that a call leaves out. */
void scope_define(name_scope *s, const char *name, value *v);
value *scope_look_up(const name_scope *s, const char *name);

/* read_order.c */

/* The nodes in one field of a graph or function, each after those that it reads. */
message_list nodes_in_order(decoder *d, wire_message message, int field_number);

/* read_call.c */

void function_declare(decoder *d, wire_message message);

/* False if the node calls no function of the model. */
bool call_expand(name_scope *s, wire_message message);

/* Follows a reference to an attribute of the call. False if the call leaves it out. */
bool call_bind(const name_scope *s, wire_message message, bound_attribute *bound);

/* What something of this name in the scope is called in the model. */
const char *call_qualify(const name_scope *s, const char *name);

/* Drops the imports that only expanded calls needed. */
bool functions_forget(decoder *d, model *m);
