#include "ir/shape.h"

#include <inttypes.h>

#include "base/text.h"

bool dim_same(dim a, dim b)
{
    if (a.known)
        return dim_is(b, a.size);
    return !a.unproven && !b.unproven && text_equal(a.symbol, b.symbol);
}

bool shape_same(const shape *a, const shape *b)
{
    bool same = a->rank == b->rank && a->rank != RANK_UNKNOWN;
    for (int i = 0; same && i < a->rank; i++)
        same = dim_same(a->dims[i], b->dims[i]);
    return same;
}

void shape_append(shape *s, dim d)
{
    if (s->rank == RANK_UNKNOWN || s->rank == MAX_RANK)
        *s = SHAPE_UNKNOWN;
    else
        s->dims[s->rank++] = d;
}

void shape_append_axes(shape *s, const shape *from, int start, int end)
{
    if (from->rank == RANK_UNKNOWN)
        *s = SHAPE_UNKNOWN;
    for (int i = start; i < end && i < from->rank; i++)
        shape_append(s, from->dims[i]);
}

shape shape_of_extent(extent size)
{
    shape s = {.rank = size.rank};
    for (int i = 0; i < size.rank; i++)
        s.dims[i] = dim_number(size.dims[i]);
    return s;
}

bool axis_resolve(int64_t axis, int rank, int *resolved)
{
    if (axis < -rank || axis >= rank)
        return false;
    *resolved = (int)(axis < 0 ? axis + rank : axis);
    return true;
}

dim shape_from_end(const shape *s, int axis)
{
    return s->rank + axis >= 0 ? s->dims[s->rank + axis] : DIM_UNKNOWN;
}

void shape_print(const shape *s, buffer *out)
{
    buffer_printf(out, "[%s", s->rank == RANK_UNKNOWN ? "..." : "");
    for (int i = 0; i < s->rank; i++) {
        buffer_printf(out, "%s", i > 0 ? ", " : "");
        if (s->dims[i].known)
            buffer_printf(out, "%" PRId64, s->dims[i].size);
        else
            buffer_printf(out, "%s", s->dims[i].symbol ? s->dims[i].symbol : "?");
    }
    buffer_printf(out, "]");
}
