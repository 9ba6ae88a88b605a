/* An argument or a result, as the archive writes it, and what it records of each. */
#pragma once

#include "aten/translation.h"

typedef enum operand_kind {
    OPERAND_NONE,
    OPERAND_TENSOR,
    OPERAND_SYMBOL, /* a scalar that depends on sizes or data */
    OPERAND_LITERAL,
    OPERAND_OTHER, /* a string, a list, a device */
} operand_kind;

typedef struct operand {
    operand_kind kind;
    dtype type;       /* of a scalar: bool, int64 or float64 */
    const char *name; /* of a tensor or symbol */
    int64_t integer;  /* a literal has both */
    double real;
    json source;
} operand;

typedef ARRAY(operand) operand_list;

operand operand_of(json argument);

/* Appends the items of a list, or else the argument itself. */
void operands_append(translation *t, operand_list *list, json argument);

/* Of a graph's inputs or outputs, or a node's outputs. */
operand_list operands_of(translation *t, json arguments);

/* The slot of a tensor or symbol. NULL, with an error, if nothing of that name came before. */
slot *operand_slot(frame *f, operand o);

/* Any operand as a value of its own type. Of a complex tensor, the real part. */
value *operand_value(frame *f, operand o);

typedef struct record {
    dtype type; /* as it is computed here; DTYPE_UNKNOWN if it cannot be */
    dtype stored_type;
    bool is_complex;
    shape shape; /* with numbers where export found them, and no symbols */
    json meta;
} record;

record record_of(const frame *f, operand o);

/* Whether the example's elements lay row by row. `*known` is cleared if data decides. */
bool record_is_contiguous(record r, bool *known);

/* The expression of a size or symbol, such as "Symbol('s7', integer=True)"; NULL for a number. */
const char *size_expression(json size);

/* Its value in the example; -1 if data decides. */
int64_t size_in_example(json size);

/* Whether a scalar is certain to be at least 0. */
bool operand_is_natural(const frame *f, operand o);
