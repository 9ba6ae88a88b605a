#include <string.h>

#include "base/checked.h"
#include "ops/evaluate_parts.h"

bool dtype_is_real(dtype type)
{
    return type == DTYPE_FLOAT32 || type == DTYPE_FLOAT64;
}

bool dtype_is_whole(dtype type)
{
    return (type >= DTYPE_UINT8 && type <= DTYPE_INT64) || type == DTYPE_UINT32 ||
           type == DTYPE_BOOL;
}

element array_get(const array *a, size_t index)
{
    const void *at = a->bytes + index * dtype_size(a->type);
    switch (a->type) {
    case DTYPE_FLOAT32:
        return (element){.real = *(const float *)at};
    case DTYPE_FLOAT64:
        return (element){.real = *(const double *)at};
    case DTYPE_INT64:
        return (element){.whole = *(const int64_t *)at};
    case DTYPE_INT32:
        return (element){.whole = *(const int32_t *)at};
    case DTYPE_UINT32:
        return (element){.whole = *(const uint32_t *)at};
    case DTYPE_INT16:
        return (element){.whole = *(const int16_t *)at};
    case DTYPE_UINT16:
        return (element){.whole = *(const uint16_t *)at};
    case DTYPE_INT8:
        return (element){.whole = (*(const uint8_t *)at ^ 0x80) - 0x80};
    case DTYPE_BOOL:
        return (element){.whole = *(const uint8_t *)at != 0};
    default:
        return (element){.whole = *(const uint8_t *)at};
    }
}

void evaluation_put(evaluation *e, size_t index, element x)
{
    size_t size = dtype_size(e->result.type);
    float narrow = (float)x.real;
    const void *from = &x.whole; /* the low bytes come first */
    if (e->result.type == DTYPE_FLOAT32)
        from = &narrow;
    else if (e->result.type == DTYPE_FLOAT64)
        from = &x.real;
    memcpy(e->out + index * size, from, size);
}

bool evaluation_start(evaluation *e, dtype type, extent size)
{
    size_t bytes = 0;
    if (!extent_bytes(size, type, &bytes) || bytes > e->most_bytes)
        return false;
    e->out = arena_alloc(e->scratch, bytes, 1);
    e->result = (array){type, size, bytes / dtype_size(type), e->out};
    return e->out || fail_memory(e->err);
}

const array *evaluation_input(const evaluation *e, size_t index)
{
    return index < e->input_count && e->inputs[index].bytes ? &e->inputs[index] : NULL;
}

bool extent_broadcast(extent *into, extent other)
{
    extent longer = into->rank >= other.rank ? *into : other;
    extent shorter = into->rank >= other.rank ? other : *into;
    for (int i = 0; i < shorter.rank; i++) {
        int64_t *size = &longer.dims[longer.rank - shorter.rank + i];
        if (*size == 1)
            *size = shorter.dims[i];
        else if (shorter.dims[i] != 1 && shorter.dims[i] != *size)
            return false;
    }
    *into = longer;
    return true;
}

extent broadcast_steps(extent from, extent to)
{
    extent steps = {.rank = to.rank};
    int64_t step = 1;
    for (int i = 1; i <= from.rank; i++) {
        steps.dims[to.rank - i] = from.dims[from.rank - i] == 1 ? 0 : step;
        step *= from.dims[from.rank - i];
    }
    return steps;
}

int64_t strided_offset(size_t index, const extent *size, const extent *steps)
{
    int64_t offset = 0;
    for (int i = size->rank - 1; i >= 0 && index > 0; i--) {
        offset += (int64_t)(index % (size_t)size->dims[i]) * steps->dims[i];
        index /= (size_t)size->dims[i];
    }
    return offset;
}

static array array_of(const tensor *t, const void *bytes)
{
    return (array){t->type, t->size, tensor_count(t), bytes};
}

/* A constant's `type` differs from its tensor's where elements are packed. */
static const tensor *plain_constant(const value *v)
{
    return v && v->constant && v->constant->type == v->type ? v->constant : NULL;
}

bool evaluate_integers(const node *n, size_t input, const char *attribute_name, extent *numbers)
{
    const value *v = node_input(n, input);
    const attribute *a = attribute_name ? node_attribute(n, attribute_name, ATTRIBUTE_INTS) : NULL;
    const tensor *t = plain_constant(v);
    array source = {0};
    if (t && t->bytes && t->size.rank <= 1 && dtype_is_whole(t->type))
        source = array_of(t, t->bytes);
    else if (v)
        return false;
    else if (a)
        source = (array){DTYPE_INT64, {0}, a->integers.count, (const char *)a->integers.items};
    if (source.count > MAX_RANK)
        return false;
    *numbers = (extent){.rank = (int)source.count};
    for (size_t i = 0; i < source.count; i++)
        numbers->dims[i] = array_get(&source, i).whole;
    return true;
}

bool evaluate_uniform(const value *v, double *number)
{
    const tensor *t = plain_constant(v);
    if (!t || !t->bytes || tensor_count(t) == 0 ||
        !(dtype_is_real(t->type) || dtype_is_whole(t->type)))
        return false;
    array a = array_of(t, t->bytes);
    size_t item = dtype_size(t->type);
    element first = array_get(&a, 0);
    *number = dtype_is_real(t->type) ? first.real : (double)first.whole;
    return memcmp(a.bytes, a.bytes + item, (a.count - 1) * item) == 0;
}

static bool can_evaluate(const node *n)
{
    /* Before opset 7, broadcasting had other rules. */
    bool ok = n->domain[0] == '\0' && n->graph->model->opset >= 7 && n->output_count == 1 &&
              node_input(n, 0);
    for (size_t i = 0; ok && i < n->input_count; i++)
        ok = !node_input(n, i) || plain_constant(node_input(n, i));
    for (size_t i = 0; ok && i < n->attribute_count; i++)
        ok = n->attributes[i].kind != ATTRIBUTE_ENCODED;
    return ok;
}

static bool load_inputs(evaluation *e)
{
    array *inputs = arena_new(e->scratch, array, e->input_count);
    if (!inputs)
        return fail_memory(e->err);
    for (size_t i = 0; i < e->input_count && !failed(e->err); i++) {
        const tensor *t = plain_constant(node_input(e->node, i));
        if (t)
            inputs[i] = array_of(t, t->bytes ? t->bytes : tensor_load(e->scratch, t, e->err));
    }
    e->inputs = inputs;
    return !failed(e->err);
}

const tensor *evaluate_node(const node *n, size_t most_bytes, error *err)
{
    if (!can_evaluate(n))
        return NULL;
    arena scratch = {0};
    evaluation e = {.node = n,
                    .input_count = n->input_count,
                    .most_bytes = most_bytes,
                    .scratch = &scratch,
                    .err = err};
    const tensor *result = NULL;
    if (load_inputs(&e) && (evaluate_layout(&e) || evaluate_elementwise(&e) || evaluate_series(&e)))
        result =
            tensor_from_bytes(n->graph->model->memory, e.result.type, e.result.size, e.out, err);
    arena_free(&scratch);
    return result;
}
