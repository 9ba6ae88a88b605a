/* For this folder only: what each symbol stands for. An expression is a polynomial whose variables
 * are the file's symbols, unknown sizes, and results that are no polynomial, such as a minimum.
 * Each expression is stored once, so equal ones share a symbol. */
#pragma once

#include "base/map.h"
#include "ir/shape.h"
#include "ops/polynomial.h"

typedef enum symbol_kind {
    SYMBOL_FREE,
    SYMBOL_POLYNOMIAL,
    SYMBOL_FLOOR, /* of its first operand over its second, a positive number */
    SYMBOL_MIN,
    SYMBOL_MAX,
    SYMBOL_BROADCAST,
    SYMBOL_OTHER,
} symbol_kind;

typedef struct bounds {
    double low, high;
} bounds;

typedef struct symbol_entry {
    const char *name;
    uint32_t id;
    symbol_kind kind;
    bool is_new;   /* this table made it up */
    bool invented; /* this table or an earlier one did */
    bounds bounds;
    dim operands[2];
    const polynomial *polynomial;
} symbol_entry;

/* Set the first two fields, and the rest to zero. When memory runs out, results are unknown and
 * `failed` is set. */
typedef struct symbols {
    arena *names;       /* where new names go; NULL if they are not to outlive the table */
    bool no_empty_axes; /* the given symbols are at least 1 */
    bool failed;
    arena scratch;
    map by_name, by_expression;
    ARRAY(symbol_entry *) entries;
    size_t unnamed;
} symbols;

void symbols_free(symbols *s);

/* NULL for numbers, and for what is not certain. A symbol that is met for the first time is a free
 * variable, and no new symbol will take its name. */
const symbol_entry *symbols_find(symbols *s, dim d);

/* A size that equals no other. `name` is a wish, and may be NULL. */
dim symbols_fresh(symbols *s, const char *name);

/* The result of a function of certain operands. `range` must hold wherever those occur. */
dim symbols_apply(symbols *s, symbol_kind kind, const char *function, const dim *operands,
                  int count, bounds range);

bool symbols_expand(symbols *s, dim d, polynomial *expanded);
dim symbols_collapse(symbols *s, const polynomial *p);

/* What follows from the expression alone, wherever it occurs. */
bounds symbols_bounds(symbols *s, dim d);
bounds symbols_polynomial_bounds(const symbols *s, const polynomial *p);

/* Whether it would be meaningless without the table. */
bool symbols_is_new(const symbols *s, dim d);

/* Whether it is a number, or a polynomial of nothing but symbols that the table was given. */
bool symbols_is_plain(symbols *s, dim d);
