/* One node of the exported graph, as an operator's translation sees it.
 *
 * Arguments go by their names in ATen's schema. Those that the caller left out are absent, so each
 * reader takes the default. An argument that a translation never asks for makes the node
 * unsupported, so that none is silently ignored. Readers that give a value may add nodes: see
 * build/builder.h on the order of arguments. */
#pragma once

#include "aten/emit.h"
#include "aten/operand.h"

typedef struct call call;

/* Gives the first result, in any type: it is then cast to the recorded one. */
typedef value *translator(builder *b, call *c);

/* Whether a result shares the memory of an argument. */
typedef enum sharing {
    SHARES_NOTHING,
    SHARES_NOTHING_BUT_MOVES, /* it only moves elements, and so suits complex tensors too */
    SHARES_ALWAYS,            /* a view of the first argument */
    SHARES_IF_CONTIGUOUS,
    SHARES_IF_POSSIBLE,  /* as reshape does */
    SHARES_IF_SAME_TYPE, /* as `to` does */
    SHARES_IRREVERSIBLY, /* a view that a write cannot be traced through */
} sharing;

typedef struct aten_operator {
    const char *names; /* parted by spaces, without "torch.ops.aten." and ".default" */
    translator *translate;
    const char *detail; /* for a translator that serves several rows: often ONNX's operator */
    sharing sharing;
} aten_operator;

struct call {
    frame *frame;
    json inputs;
    const char *name, *module;
    const aten_operator *op;

    operand_list outputs;
    dtype type;  /* of the first result */
    shape shape; /* likewise */
    /* One for each output. Those left NULL are unsupported if anything reads them. */
    value **results;
    value *imaginary; /* of the first result, if it is complex */

    value *self;         /* if set, it stands in for the first argument */
    uint64_t asked;      /* a bit for each argument */
    const char *refusal; /* why it cannot be translated, after its name: "in training mode" */
};

/* Keeps the first reason. Gives a value that may be built on or returned, like a poison one. */
value *call_refuse(call *c, const char *format, ...) PRINTF_LIKE(2, 3);

/* False, with a refusal, if the opset is lower. */
bool call_needs_opset(call *c, int64_t opset);

/* For operators with several results. One that the node lacks is dropped. */
void call_give(call *c, size_t index, value *result);

/* An argument that no reader has asked for and that matters; NULL if there is none. */
const char *call_unread_argument(const call *c);

/* Room for the values of a list. NULL when memory runs out. */
value **call_values(call *c, size_t count);

operand arg(call *c, const char *name);
operand arg_at(call *c, size_t position);
operand_list arg_items(call *c, const char *name);
bool arg_is_given(call *c, const char *name);

/* The first argument, whatever it is called, in its own type. */
value *arg_self(call *c);
value *arg_tensor(call *c, const char *name);

/* A tensor or scalar in that type. */
value *arg_as(call *c, operand o, dtype type);

/* The first argument in float32. */
value *arg_floats(call *c);
/* An argument in the type that the result is computed in: see roomy(). */
value *arg_roomy(call *c, size_t position);
/* As arg_as, by name; NULL if it is absent. */
value *arg_optional(call *c, const char *name, dtype type);

/* The items of a list, each in that type, or its own for DTYPE_UNKNOWN. */
value_list arg_values(call *c, const char *name, dtype type);

/* The list "indices", in which a None is NULL. */
value_list arg_subscripts(call *c);

/* A list of sizes, as an int64 vector. */
value *arg_sizes(call *c, const char *name);

/* These must be known at conversion. */
int64_t arg_int(call *c, const char *name, int64_t fallback);
double arg_number(call *c, const char *name, double fallback);
bool arg_bool(call *c, const char *name, bool fallback);
const char *arg_string(call *c, const char *name, const char *fallback);
extent arg_ints(call *c, const char *name);

/* `count` integers, where one stands for all. */
extent arg_repeated(call *c, const char *name, int count, int64_t fallback);

/* Counted from the start, and always a valid index of an array of MAX_RANK. A scalar has axis 0. */
int arg_axis(call *c, const char *name, int64_t fallback, int rank);
extent arg_axes(call *c, const char *name, int rank);

static inline int_list ints_of(const extent *numbers)
{
    return (int_list){numbers->dims, (size_t)numbers->rank};
}
