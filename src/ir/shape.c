#include "ir/shape.h"

#include <inttypes.h>

#include "base/text.h"

bool dim_same(dim a, dim b)
{
    return a.known ? dim_is(b, a.size) : text_equal(a.symbol, b.symbol);
}

shape shape_of_extent(extent size)
{
    shape s = {.rank = size.rank};
    for (int i = 0; i < size.rank; i++)
        s.dims[i] = dim_number(size.dims[i]);
    return s;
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
