/* A trace asks each tensor for its shape, and builds each Reshape's target from the answers. Shape
 * inference knows most of them as numbers or symbols, so little of that has to run. */
#include <inttypes.h>
#include <string.h>

#include "passes/simplify.h"

typedef struct dimension_source {
    value *input;
    int64_t axis;
} dimension_source;

void index_dimensions(builder *b, sweep_index *index)
{
    const graph *g = b->model->graph;
    for (size_t i = 0; i < g->inputs.count; i++) {
        value *input = g->inputs.items[i];
        for (int axis = 0; !input->other_type.size && axis < input->shape.rank; axis++) {
            dim d = input->shape.dims[axis];
            if (d.known || !dim_is_certain(d) || map_get(&index->dimensions, d.symbol))
                continue;
            void *source = arena_copy(index->scratch, &(dimension_source){input, axis},
                                      sizeof(dimension_source));
            if (!source || !map_put(index->scratch, &index->dimensions, d.symbol, source))
                no_memory(b->err);
        }
    }
}

/* NULL unless every element is a number. */
static value *as_constant(builder *b, const value *v, int count)
{
    size_t item = dtype_size(v->type);
    int64_t bytes[MAX_RANK];
    for (int i = 0; i < count; i++) {
        if (!v->contents[i].known)
            return NULL;
        memcpy((char *)bytes + (size_t)i * item, &v->contents[i].size, item); /* the low bytes */
    }
    extent size = {v->shape.rank, {count}};
    return build_constant(b, v->name,
                          tensor_from_bytes(b->model->memory, v->type, size, bytes, b->err));
}

/* False if an element is unknown. */
static bool describe(const value *v, int count, buffer *key)
{
    buffer_clear(key);
    buffer_printf(key, "%d/%d", (int)v->type, v->shape.rank);
    for (int i = 0; i < count; i++) {
        dim d = v->contents[i];
        if (d.known)
            buffer_printf(key, " %" PRId64, d.size);
        else if (dim_is_certain(d))
            buffer_printf(key, " %zu:%s", strlen(d.symbol), d.symbol);
        else
            return false;
    }
    return !key->failed;
}

static bool is_alive(const value *v)
{
    return v && v->producer && v->producer->graph;
}

static bool is_shape_of_input(const node *n)
{
    const value *x = node_is(n, "Shape") ? node_input(n, 0) : NULL;
    return x && !x->producer && !x->graph->parent;
}

static bool reads_input_directly(const node *n)
{
    bool picks = node_is(n, "Gather") || node_is(n, "Slice");
    return is_shape_of_input(picks ? node_input(n, 0)->producer : n);
}

/* At the start of the main graph, where every later reader sees it. */
static value *read_dimension(builder *b, sweep_index *index, const dimension_source *from, int rank)
{
    builder start = *b;
    start.graph = b->model->graph;
    start.before = start.graph->first;
    value *const *noted = notes_get(&index->input_shapes, from->input);
    value *sizes = noted && is_alive(*noted) ? *noted : NULL;
    if (sizes) {
        start.before = sizes->producer->next;
    } else {
        sizes = build_op(&start, "Shape", VALUES(from->input), NO_ATTRIBUTES);
        notes_put(b, &index->input_shapes, from->input, (void *)&sizes, sizeof(value *));
    }
    const tensor *axis =
        tensor_from_bytes(b->model->memory, DTYPE_INT64, (extent){rank, {1}}, &from->axis, b->err);
    value *which = build_constant(b, "axis", axis);
    return build_op(&start, "Gather", VALUES(sizes, which), NO_ATTRIBUTES);
}

bool merge_shape_values(builder *b, node *n, sweep_index *index)
{
    value *v = n->outputs[0];
    int count = known_contents(v);
    if (count < 0 || n->output_count != 1 ||
        !(v->type == DTYPE_INT64 || v->type == DTYPE_INT32 || v->type == DTYPE_BOOL))
        return false;
    value *same = as_constant(b, v, count);
    if (!same && !describe(v, count, &index->key))
        return false;
    if (!same) {
        same = map_get(&index->contents, buffer_text(&index->key));
        if (!is_alive(same) || !graph_sees(n->graph, same)) {
            bool is_size = count == 1 && v->type == DTYPE_INT64 && !reads_input_directly(n);
            const dimension_source *from =
                is_size ? map_get(&index->dimensions, v->contents[0].symbol) : NULL;
            same = from ? read_dimension(b, index, from, v->shape.rank) : v;
            index_put(b, index, &index->contents, same);
        }
    }
    if (same != v)
        pass_replace(b, v, same);
    return same != v;
}

enum { COPIED = 0, REST = -1, UNSETTLED = -2 };

static int64_t settle_dimension(const node *n, int axis)
{
    const shape *from = &node_input(n, 0)->shape;
    const shape *to = &n->outputs[0]->shape;
    dim wanted = node_input(n, 1)->contents[axis];
    if (dim_is(wanted, 0))
        return node_int(n, "allowzero", 0) ? UNSETTLED : COPIED;
    if (wanted.known && wanted.size > 0)
        return wanted.size;
    if (wanted.known)
        return wanted.size == -1 ? REST : UNSETTLED;
    dim result = axis < to->rank ? to->dims[axis] : DIM_UNKNOWN;
    if (result.known && result.size > 0)
        return result.size;
    return axis < from->rank && dim_same(wanted, from->dims[axis]) ? COPIED : UNSETTLED;
}

/* Whether a -1 could stand at `axis`. Beside an axis of size 0 it would have no meaning. */
static bool others_never_empty(const node *n, const int64_t *target, int count, int axis)
{
    const shape *from = &node_input(n, 0)->shape;
    for (int i = 0; i < count; i++) {
        bool copies_number =
            target[i] == COPIED && i < from->rank && from->dims[i].known && from->dims[i].size > 0;
        if (i != axis && target[i] <= 0 && !copies_number)
            return false;
    }
    return true;
}

void settle_reshape_target(builder *b, node *n)
{
    const value *given = node_is(n, "Reshape") ? node_input(n, 1) : NULL;
    int count = known_contents(given);
    if (count < 0 || given->constant)
        return;
    const shape *to = &n->outputs[0]->shape;
    int64_t target[MAX_RANK];
    int unsettled = -1;
    for (int i = 0; i < count; i++) {
        target[i] = settle_dimension(n, i);
        if (target[i] == REST && i < to->rank && to->dims[i].known && to->dims[i].size > 0)
            target[i] = to->dims[i].size;
        if (target[i] == UNSETTLED)
            unsettled = i;
    }
    if (unsettled >= 0 && !others_never_empty(n, target, count, unsettled))
        return;
    if (unsettled >= 0)
        target[unsettled] = REST;
    node_set_input(n, 1, build_ints(b, (int_list){target, (size_t)count}));
    if (node_int(n, "allowzero", 0) && !node_remove_attribute(n, "allowzero"))
        no_memory(b->err);
}
