#include "textio/vectors.h"

value *vec_with(builder *b, const char *op, value *x, int64_t number)
{
    return op_binary(b, op, x, build_int(b, number));
}

value *vec_where(builder *b, value *flags, value *yes, value *no)
{
    return build_op(b, "Where", VALUES(flags, yes, no), NO_ATTRIBUTES);
}

value *vec_wide(builder *b, value *x)
{
    return x->type == DTYPE_INT64 ? x : op_cast(b, x, DTYPE_INT64);
}

value *vec_count(builder *b, value *x)
{
    return op_unary(b, "Size", x);
}

value *vec_range(builder *b, value *count)
{
    value *zero = build_int(b, 0);
    value *one = build_int(b, 1);
    return build_op(b, "Range", VALUES(zero, count, one), NO_ATTRIBUTES);
}

value *vec_places(builder *b, value *x)
{
    return vec_range(b, vec_count(b, x));
}

static value *filled(builder *b, value *size, int64_t number)
{
    const tensor *item =
        tensor_from_bytes(b->model->memory, DTYPE_INT64, EXTENT(1), &number, b->err);
    return build_op(b, "ConstantOfShape", VALUES(size),
                    ATTRIBUTES({"value", ATTRIBUTE_TENSOR, .tensor = item}));
}

value *vec_filled(builder *b, value *like, int64_t number)
{
    return filled(b, op_unary(b, "Shape", like), number);
}

/* Gather copies each element as a block of its own, and is several times slower. */
value *vec_take(builder *b, value *x, value *places)
{
    return op_binary(b, "GatherElements", x, places);
}

value *vec_put(builder *b, value *x, value *places, value *items)
{
    return build_op(b, "ScatterElements", VALUES(x, places, items), NO_ATTRIBUTES);
}

value *vec_find(builder *b, value *flags)
{
    return op_squeeze(b, op_unary(b, "NonZero", flags), 0);
}

value *vec_any(builder *b, value *flags)
{
    return op_cast(b, vec_count(b, op_unary(b, "NonZero", flags)), DTYPE_BOOL);
}

value *vec_shift(builder *b, value *x, int64_t offset, int64_t fill)
{
    int64_t size = offset < 0 ? -offset : offset;
    if (size == 0)
        return x;
    int64_t *items = arena_new(b->model->memory, int64_t, (size_t)size);
    for (int64_t i = 0; items && i < size; i++)
        items[i] = fill;
    if (!items)
        no_memory(b->err);
    value *edge = build_ints(b, (int_list){items, items ? (size_t)size : 0});
    if (x->type != DTYPE_INT64)
        edge = op_cast(b, edge, x->type);
    if (offset > 0)
        return op_slice(b, op_concat(b, VALUES(x, edge), 0), 0, offset, INT64_MAX);
    return op_slice(b, op_concat(b, VALUES(edge, x), 0), 0, 0, offset);
}

value *vec_append(builder *b, value *x, value *scalar)
{
    return op_concat(b, VALUES(x, op_unsqueeze(b, scalar, INTS(0))), 0);
}

value *vec_sums(builder *b, value *x)
{
    return op_cumsum(b, vec_wide(b, x), 0);
}

value *vec_sums_before(builder *b, value *x)
{
    value *wide = vec_wide(b, x);
    return build_op(b, "CumSum", VALUES(wide, build_int(b, 0)),
                    ATTRIBUTES(INT_ATTRIBUTE("exclusive", 1)));
}

repeats vec_repeat(builder *b, value *counts)
{
    /* Where each owner's copies begin, and then their end. */
    value *bounds = op_cumsum(b, op_concat(b, VALUES(build_ints(b, INTS(0)), counts), 0), 0);
    value *total = op_slice(b, bounds, 0, -1, INT64_MAX);
    value *ends = op_slice(b, bounds, 0, 1, INT64_MAX);
    /* A copy's owner is the number of owners that have ended by then. */
    value *zeros = filled(b, vec_with(b, "Add", total, 1), 0);
    value *ones = vec_filled(b, counts, 1);
    value *ending = build_op(b, "ScatterElements", VALUES(zeros, ends, ones),
                             ATTRIBUTES({"reduction", ATTRIBUTE_STRING, .string = "add"}));
    value *owners = op_cumsum(b, op_slice(b, ending, 0, 0, -1), 0);
    value *places = vec_places(b, owners);
    return (repeats){owners, op_sub(b, places, vec_take(b, bounds, owners))};
}

/* Pointer doubling: after k rounds, `jump` goes 2^k steps, and the first 2^k places of each chain
 * are listed. The end is one more place, which leads to itself. */
value *vec_follow(builder *b, value *next, value *starts)
{
    value *end = vec_count(b, next);
    value *steps = vec_append(b, next, end);
    value *first = vec_find(b, starts);
    loop l = loop_begin(b, NULL, NULL, VALUES(steps, first));
    value *jump = l.values[0];
    value *landed = vec_take(b, jump, l.values[1]);
    value *inside = op_binary(b, "Less", landed, end);
    value *more = op_binary(b, "Compress", landed, inside);
    value *listed = op_concat(b, VALUES(l.values[1], more), 0);
    value *again = op_cast(b, vec_count(b, more), DTYPE_BOOL);
    loop_end(b, &l, again, VALUES(vec_take(b, jump, jump), listed), NO_VALUES);
    value *set = vec_with(b, "GreaterOrEqual", l.values[1], 0);
    return vec_put(b, starts, l.values[1], set);
}

static dtype narrowest_type(const int32_t *items, size_t count)
{
    int32_t lowest = 0;
    int32_t highest = 0;
    for (size_t i = 0; i < count; i++) {
        lowest = items[i] < lowest ? items[i] : lowest;
        highest = items[i] > highest ? items[i] : highest;
    }
    if (lowest < 0 || highest > UINT16_MAX)
        return DTYPE_INT32;
    return highest > UINT8_MAX ? DTYPE_UINT16 : DTYPE_UINT8;
}

size_t vec_table_bytes(const int32_t *items, size_t count)
{
    return count * dtype_size(narrowest_type(items, count));
}

value *vec_table(builder *b, const char *name, const int32_t *items, size_t count)
{
    if (failed(b->err))
        return &b->poison;
    dtype type = items ? narrowest_type(items, count) : DTYPE_INT32;
    if (type == DTYPE_INT32)
        return build_vector(b, name, type, items, count);
    arena scratch = {0};
    void *narrow = arena_new(&scratch, uint16_t, count);
    for (size_t i = 0; narrow && i < count; i++) {
        if (type == DTYPE_UINT8)
            ((uint8_t *)narrow)[i] = (uint8_t)items[i];
        else
            ((uint16_t *)narrow)[i] = (uint16_t)items[i];
    }
    value *table = build_vector(b, name, type, narrow, count);
    arena_free(&scratch);
    return table;
}

value *vec_look_up(builder *b, value *table, value *places)
{
    return vec_wide(b, vec_take(b, table, places));
}
