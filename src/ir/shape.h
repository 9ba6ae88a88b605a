/* Shapes in which each dimension is a number, a symbol, or unknown. */
#pragma once

#include "base/buffer.h"
#include "tensor/tensor.h"

typedef struct dim {
    int64_t size;       /* if `known` */
    const char *symbol; /* dimensions with the same symbol are equal */
    bool known;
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

/* Whether they are certain to be equal. */
bool dim_same(dim a, dim b);

shape shape_of_extent(extent size);

/* A dimension counted from the end, which is -1. Unknown if there is no such. */
dim shape_from_end(const shape *s, int axis);

/* "[batch_size, ?, 768]" */
void shape_print(const shape *s, buffer *out);
