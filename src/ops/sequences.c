/* Shape rules of the operators that take tensors out of a sequence. A value does not describe its
 * sequence's elements, so these look at the node that made it. */
#include "ops/rules.h"

static dtype element_type(const value *sequence)
{
    const node *maker = sequence->producer;
    const value *element = NULL;
    if (node_is(maker, "SplitToSequence") || node_is(maker, "SequenceConstruct"))
        element = node_input(maker, 0);
    else if (node_is(maker, "SequenceInsert"))
        element = node_input(maker, 1);
    return element ? element->type : DTYPE_UNKNOWN;
}

/* What all elements have in common. */
static shape element_shape(const value *sequence)
{
    const node *maker = sequence->producer;
    if (!node_is(maker, "SplitToSequence") || !node_input(maker, 0))
        return SHAPE_UNKNOWN;
    const shape *whole = &node_input(maker, 0)->shape;
    int axis = 0;
    bool keeps = node_int(maker, "keepdims", 1);
    /* Runtimes differ on `keepdims` where sizes are given. */
    if (!axis_resolve(node_int(maker, "axis", 0), whole->rank, &axis) ||
        (node_input(maker, 1) && !keeps))
        return SHAPE_UNKNOWN;
    shape part = {0};
    shape_append_axes(&part, whole, 0, axis);
    if (keeps)
        shape_append(&part, node_input(maker, 1) ? DIM_UNKNOWN : dim_number(1));
    shape_append_axes(&part, whole, axis + 1, MAX_RANK);
    return part;
}

bool rule_sequence_at(const inference *r)
{
    set_type(r, 0, element_type(node_input(r->node, 0)));
    return set_shape(r, 0, element_shape(node_input(r->node, 0)));
}

bool rule_concat_sequence(const inference *r)
{
    set_type(r, 0, element_type(node_input(r->node, 0)));
    int rank = element_shape(node_input(r->node, 0)).rank;
    return rank == RANK_UNKNOWN ||
           set_shape(r, 0, shape_of_rank(rank + (node_int(r->node, "new_axis", 0) != 0)));
}
