/* For the upgrade only: edits to one node. They bypass the builder, whose shape rules cannot judge
 * a node that is between two opsets. After an error they do nothing, and give NULL. */
#pragma once

#include "build/builder.h"

typedef struct upgrading {
    node *node;
    int64_t from, to;
    error *err;
} upgrading;

/* `why` follows the operator and its name. */
void upgrade_refuse(const upgrading *u, const char *why);

void upgrade_set_input(const upgrading *u, size_t index, value *v);
void upgrade_set(const upgrading *u, attribute a);
void upgrade_set_string(const upgrading *u, const char *name, const char *text);
void upgrade_drop(const upgrading *u, const char *name);

/* The items are copied. */
value *upgrade_constant(const upgrading *u, dtype type, extent size, const void *items);
value *upgrade_ints(const upgrading *u, int_list numbers);

/* Adds a node with one output before the one being upgraded. Inputs may be NULL. The attributes are
 * copied, but not what they point to. */
value *upgrade_add(const upgrading *u, const char *op, dtype type, value_list inputs,
                   attribute_list attributes);
