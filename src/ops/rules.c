/* What the shape rules share. */
#include "ops/rules.h"

#include <string.h>

const shape *input_shape(const inference *r, size_t index)
{
    static const shape unknown = {.rank = RANK_UNKNOWN};
    const value *v = node_input(r->node, index);
    return v ? &v->shape : &unknown;
}

dtype input_type(const inference *r, size_t index)
{
    const value *v = node_input(r->node, index);
    return v ? v->type : DTYPE_UNKNOWN;
}

dim input_dim(const inference *r, size_t index, int axis)
{
    const shape *s = input_shape(r, index);
    return axis_resolve(axis, s->rank, &axis) ? s->dims[axis] : DIM_UNKNOWN;
}

bool set_shape(const inference *r, size_t index, shape result)
{
    for (int i = 0; i < result.rank; i++) {
        result.dims[i].may_be_negative = false;
        if (result.dims[i].known && result.dims[i].size < 0)
            result.dims[i] = DIM_UNKNOWN;
    }
    if (index < r->node->output_count && r->node->outputs[index])
        r->node->outputs[index]->shape = result;
    return true;
}

void set_type(const inference *r, size_t index, dtype type)
{
    if (type != DTYPE_UNKNOWN && index < r->node->output_count && r->node->outputs[index])
        r->node->outputs[index]->type = type;
}

shape shape_of_rank(int64_t rank)
{
    return rank >= 0 && rank <= MAX_RANK ? (shape){.rank = (int)rank} : SHAPE_UNKNOWN;
}

int contents_count(const value *v)
{
    if (!v->contents)
        return -1;
    return v->shape.rank == 0 ? 1 : (int)v->shape.dims[0].size;
}

static int short_count(const value *v)
{
    if (v && v->shape.rank == 0)
        return 1;
    bool is_short =
        v && v->shape.rank == 1 && v->shape.dims[0].known && v->shape.dims[0].size <= LONGEST_LIST;
    return is_short ? (int)v->shape.dims[0].size : COUNT_UNKNOWN;
}

typedef union elements {
    int64_t longs[LONGEST_LIST];
    int32_t ints[LONGEST_LIST];
    float floats[LONGEST_LIST];
    double doubles[LONGEST_LIST];
    uint8_t bytes[LONGEST_LIST];
} elements;

/* A constant that cannot be read is unknown here, and an error to whoever writes it. */
static bool load_short(const value *v, elements *out)
{
    if (short_count(v) <= 0 || !v->constant || tensor_bytes(v->constant) > sizeof *out)
        return false;
    arena scratch = {0};
    const void *bytes = v->constant->bytes;
    if (!bytes)
        bytes = tensor_load(&scratch, v->constant, &(error){0});
    if (bytes)
        memcpy(out, bytes, tensor_bytes(v->constant));
    arena_free(&scratch);
    return bytes != NULL;
}

dim_list value_list_of(const value *v)
{
    dim_list list = {.count = short_count(v)};
    elements stored = {0};
    if (list.count > 0 && v->contents) {
        memcpy(list.items, v->contents, (size_t)list.count * sizeof(dim));
    } else if (list.count > 0 && load_short(v, &stored)) {
        for (int i = 0; i < list.count; i++) {
            if (v->type == DTYPE_INT64)
                list.items[i] = dim_number(stored.longs[i]);
            else if (v->type == DTYPE_INT32)
                list.items[i] = dim_number(stored.ints[i]);
            else if (v->type == DTYPE_BOOL)
                list.items[i] = dim_number(stored.bytes[i] != 0);
        }
    }
    return list;
}

int constant_reals(const value *v, double reals[LONGEST_LIST])
{
    elements stored = {0};
    int count = short_count(v);
    if (count != 0 && !load_short(v, &stored))
        return COUNT_UNKNOWN;
    for (int i = 0; i < count; i++) {
        if (v->type == DTYPE_FLOAT32)
            reals[i] = stored.floats[i];
        else if (v->type == DTYPE_FLOAT64)
            reals[i] = stored.doubles[i];
        else if (v->type == DTYPE_INT64)
            reals[i] = (double)stored.longs[i];
        else if (v->type == DTYPE_INT32)
            reals[i] = stored.ints[i];
        else
            return COUNT_UNKNOWN;
    }
    return count;
}

dim_list attribute_list_of(const node *n, const char *name)
{
    const attribute *listed = node_attribute(n, name, ATTRIBUTE_INTS);
    size_t count = listed ? listed->integers.count : 0;
    dim_list list = {.count = count > LONGEST_LIST ? COUNT_UNKNOWN : (int)count};
    for (int i = 0; listed && i < list.count; i++)
        list.items[i] = dim_number(listed->integers.items[i]);
    return list;
}

dim_list node_list(const node *n, size_t input, const char *attribute_name)
{
    const value *v = node_input(n, input);
    return v ? value_list_of(v) : attribute_list_of(n, attribute_name);
}

dim input_scalar(const inference *r, size_t index)
{
    dim_list list = value_list_of(node_input(r->node, index));
    return list.count == 1 ? list.items[0] : DIM_UNKNOWN;
}

bool node_numbers(const node *n, size_t input, const char *attribute_name, extent *numbers)
{
    *numbers = (extent){0};
    dim_list list = node_list(n, input, attribute_name);
    for (; numbers->rank < list.count; numbers->rank++) {
        if (numbers->rank == MAX_RANK || !list.items[numbers->rank].known)
            return false;
        numbers->dims[numbers->rank] = list.items[numbers->rank].size;
    }
    return list.count != COUNT_UNKNOWN;
}

shape shape_of_list(const dim_list *list)
{
    shape result = shape_of_rank(list->count);
    for (int i = 0; i < result.rank; i++)
        result.dims[i] = list->items[i];
    return result;
}
