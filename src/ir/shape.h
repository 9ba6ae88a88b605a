/* Shapes in which each dimension is a number, a symbol, or unknown. */
#pragma once

#include "base/buffer.h"
#include "tensor/tensor.h"

typedef struct dim {
    int64_t size;       /* if `known` */
    const char *symbol; /* dimensions with the same symbol are equal */
    bool known;
    /* The symbol is a name that the file gives, and is written back, but it proves nothing: "?" on
     * an input, or a name on an output that inference could not confirm. */
    bool unproven;
    bool invented;        /* the symbol comes from inference, not from the file */
    bool may_be_negative; /* only in a value's `contents` */
} dim;

enum { RANK_UNKNOWN = -1 };

typedef struct shape {
    int rank;
    dim dims[MAX_RANK];
} shape;

#define DIM_UNKNOWN ((dim){0})
#define SHAPE_UNKNOWN ((shape){.rank = RANK_UNKNOWN})

static inline dim dim_number(int64_t size)
{
    return (dim){.size = size, .known = true};
}

static inline dim dim_symbol(const char *symbol)
{
    return (dim){.symbol = symbol};
}

static inline bool dim_is(dim d, int64_t size)
{
    return d.known && d.size == size;
}

/* Whether it is a number, or a symbol that can be relied on. */
static inline bool dim_is_certain(dim d)
{
    return d.known || (d.symbol && !d.unproven);
}

/* Whether they are certain to be equal. Ask this, and never compare the symbols themselves. */
bool dim_same(dim a, dim b);

shape shape_of_extent(extent size);

/* Whether they are certain to be equal. */
bool shape_same(const shape *a, const shape *b);

/* A shape that outgrows MAX_RANK becomes unknown, and an unknown one stays so. */
void shape_append(shape *s, dim d);

/* Appends the axes of `from` that are at least `start` and below `end`. */
void shape_append_axes(shape *s, const shape *from, int start, int end);

/* A dimension counted from the end, which is -1. Unknown if there is no such. */
dim shape_from_end(const shape *s, int axis);

/* Counts an axis from the start. False if it is out of range, as any is for an unknown rank. */
bool axis_resolve(int64_t axis, int rank, int *resolved);

/* "[batch_size, ?, 768]" */
void shape_print(const shape *s, buffer *out);
