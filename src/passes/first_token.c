/* A classifier reads only the first token of the last layer, so nearly all of that layer's work is
 * thrown away. This pass moves the slice that takes the token towards the inputs, one node at a
 * time, until it meets a value that is also needed whole: the layer's input, which gives the keys
 * and values. It knows nothing of attention, only which axes each operator keeps apart. */
#include "build/ops.h"
#include "ops/operators.h"
#include "passes/pass.h"

enum { NO_AXIS = -1, MOST_INPUTS = 4 };

static bool holds_only(const value *v, int64_t number)
{
    return v && v->constant && v->contents && tensor_count(v->constant) == 1 &&
           dim_is(v->contents[0], number);
}

/* The axis along which `n` takes the first element. */
static int sliced_axis(const node *n)
{
    if (!node_is(n, "Slice") || !holds_only(node_input(n, 1), 0) ||
        !holds_only(node_input(n, 2), 1) || (node_input(n, 4) && !holds_only(node_input(n, 4), 1)))
        return NO_AXIS;
    for (int axis = 0; axis < node_input(n, 0)->shape.rank; axis++) {
        if (holds_only(node_input(n, 3), axis))
            return axis;
    }
    return NO_AXIS;
}

/* The axis along which every reader takes only the first element. */
static int wanted_axis(const value *v)
{
    int axis = v && v->uses ? sliced_axis(v->uses->node) : NO_AXIS;
    for (const use *u = axis != NO_AXIS ? v->uses : NULL; u; u = u->next) {
        if (sliced_axis(u->node) != axis || node_input(u->node, 0) != v)
            return NO_AXIS;
    }
    return axis;
}

/* The axis of an input that broadcasts to `axis` of the output. */
static int aligned_axis(const node *n, size_t input, int axis)
{
    const value *v = node_input(n, input);
    int from_end = axis - n->outputs[0]->shape.rank;
    bool spans =
        v && v->shape.rank + from_end >= 0 && !dim_is(shape_from_end(&v->shape, from_end), 1);
    return spans ? v->shape.rank + from_end : NO_AXIS;
}

static bool reshape_keeps(const node *n, int axis)
{
    const value *target = node_input(n, 1);
    for (int i = 0; i <= axis; i++) {
        if (!target->contents || !dim_is(target->contents[i], 0))
            return false;
    }
    return !node_int(n, "allowzero", 0);
}

/* Which axis of each input to slice; false if the output's axis mixes elements. */
static bool input_axes(const node *n, int axis, int axes[MOST_INPUTS])
{
    int rank = n->outputs[0]->shape.rank;
    const attribute *order = node_attribute(n, "perm", ATTRIBUTE_INTS);
    bool broadcasts = operator_kind_of(n) == OPERATOR_ELEMENTWISE ||
                      (operator_on_last_axis(n) && axis < rank - 1);
    for (size_t i = 0; i < MOST_INPUTS; i++)
        axes[i] = broadcasts ? aligned_axis(n, i, axis) : NO_AXIS;
    if (node_is(n, "MatMul") && axis == rank - 2 && node_input(n, 1)->shape.rank >= 2)
        axes[0] = aligned_axis(n, 0, axis);
    else if (node_is(n, "Transpose") && order)
        axes[0] = (int)order->integers.items[axis];
    else if (node_is(n, "Reshape") && reshape_keeps(n, axis))
        axes[0] = axis;
    return broadcasts || axes[0] >= 0;
}

static void rewrite(builder *b, node *n, void *state)
{
    (void)state;
    int axis = n->output_count == 1 ? wanted_axis(n->outputs[0]) : NO_AXIS;
    int axes[MOST_INPUTS];
    if (axis == NO_AXIS || n->input_count > MOST_INPUTS || !input_axes(n, axis, axes))
        return;
    value *inputs[MOST_INPUTS];
    for (size_t i = 0; i < n->input_count; i++)
        inputs[i] = axes[i] < 0 ? node_input(n, i) : op_slice(b, node_input(n, i), axes[i], 0, 1);
    const node *smaller = build_like(b, n, inputs);
    while (smaller && n->outputs[0]->uses)
        pass_replace(b, n->outputs[0]->uses->node->outputs[0], smaller->outputs[0]);
}

const pass pass_first_token = {.name = "first-token", .rewrite = rewrite, .backwards = true};
