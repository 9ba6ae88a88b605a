/* What the shape rules share. */
#include "ops/rules.h"

bool axis_resolve(int64_t axis, int rank, int *resolved)
{
    if (axis < -rank || axis >= rank)
        return false;
    *resolved = (int)(axis < 0 ? axis + rank : axis);
    return true;
}

int contents_count(const value *v)
{
    if (!v->contents)
        return -1;
    return v->shape.rank == 0 ? 1 : (int)v->shape.dims[0].size;
}

bool node_numbers(const node *n, size_t input, const char *attribute_name, extent *numbers)
{
    *numbers = (extent){0};
    const attribute *listed = node_attribute(n, attribute_name, ATTRIBUTE_INTS);
    if (listed) {
        for (; (size_t)numbers->rank < listed->integers.count; numbers->rank++) {
            if (numbers->rank == MAX_RANK)
                return false;
            numbers->dims[numbers->rank] = listed->integers.items[numbers->rank];
        }
        return true;
    }
    const value *v = node_input(n, input);
    if (!v)
        return true;
    for (; numbers->rank < contents_count(v); numbers->rank++) {
        if (!v->contents[numbers->rank].known)
            return false;
        numbers->dims[numbers->rank] = v->contents[numbers->rank].size;
    }
    return v->contents != NULL;
}

static bool dim_broadcast(dim *into, dim other)
{
    if (dim_is(other, 1) || dim_same(*into, other))
        return true;
    if (into->known && into->size != 1)
        return !other.known;
    *into = dim_is(*into, 1) || other.known ? other : DIM_UNKNOWN;
    return true;
}

bool shape_broadcast(shape *into, const shape *other)
{
    if (into->rank == RANK_UNKNOWN || other->rank == RANK_UNKNOWN) {
        *into = SHAPE_UNKNOWN;
        return true;
    }
    shape longer = into->rank >= other->rank ? *into : *other;
    const shape *shorter = into->rank >= other->rank ? other : into;
    for (int i = 1; i <= shorter->rank; i++) {
        if (!dim_broadcast(&longer.dims[longer.rank - i], shorter->dims[shorter->rank - i]))
            return false;
    }
    *into = longer;
    return true;
}
