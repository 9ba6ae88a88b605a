/* Reshapes and slices that say outright which axes they leave alone. */
#include <string.h>

#include "build/ops.h"
#include "passes/plain_rules.h"

bool transposes_to(const node *n, int_list order)
{
    const attribute *given =
        node_is(n, "Transpose") ? node_attribute(n, "perm", ATTRIBUTE_INTS) : NULL;
    return given && given->integers.count == order.count &&
           memcmp(given->integers.items, order.items, order.count * sizeof(int64_t)) == 0;
}

/* A Reshape that only adds axes of 1, as from a mask to [batch, 1, 1, sequence]. */
static value *as_unsqueeze(builder *b, value *x, const shape *to)
{
    int64_t added[MAX_RANK];
    size_t count = 0;
    int kept = 0;
    for (int i = 0; i < to->rank; i++) {
        if (kept < x->shape.rank && dim_same(to->dims[i], x->shape.dims[kept]))
            kept++;
        else if (dim_is(to->dims[i], 1))
            added[count++] = i;
        else
            return NULL;
    }
    return count > 0 && kept == x->shape.rank ? op_unsqueeze(b, x, (int_list){added, count}) : NULL;
}

/* A Reshape that splits each token into heads, or joins them. */
static value *as_token_reshape(builder *b, value *x, const shape *to)
{
    const shape *from = &x->shape;
    bool fits = ((from->rank == 3 && to->rank == 4) || (from->rank == 4 && to->rank == 3)) &&
                dim_same(from->dims[0], to->dims[0]) && dim_same(from->dims[1], to->dims[1]);
    int64_t target[MAX_RANK] = {0};
    for (int i = 2; fits && i < to->rank; i++) {
        target[i] = to->dims[i].size;
        fits = to->dims[i].known && target[i] > 0;
    }
    return fits ? op_reshape(b, x, (int_list){target, (size_t)to->rank}) : NULL;
}

/* PyTorch's dynamo exporter transposes the keys at rank 3, between two Reshapes. */
static value *as_transpose(builder *b, const value *turned, const shape *to)
{
    const value *flat =
        transposes_to(turned->producer, INTS(0, 2, 1)) ? node_input(turned->producer, 0) : NULL;
    value *x = made_by(flat, "Reshape") ? node_input(flat->producer, 0) : NULL;
    if (!x || x->shape.rank != 4 || flat->shape.rank != 3)
        return NULL;
    const dim *dims = x->shape.dims;
    bool fits = dim_same(flat->shape.dims[1], dims[2]) && dim_same(flat->shape.dims[2], dims[3]) &&
                shape_same(to, &(shape){4, {dims[0], dims[1], dims[3], dims[2]}});
    return fits ? op_transpose(b, x, INTS(0, 1, 3, 2)) : NULL;
}

bool plain_reshape(builder *b, node *n)
{
    /* The shape that a file declares for an output may be wrong. */
    if (!node_is(n, "Reshape") || value_is_output(n->outputs[0]))
        return false;
    value *x = node_input(n, 0);
    const shape *to = &n->outputs[0]->shape;
    value *plain = as_transpose(b, x, to);
    if (!plain)
        plain = as_token_reshape(b, x, to);
    if (!plain)
        plain = as_unsqueeze(b, x, to);
    if (plain)
        pass_replace(b, n->outputs[0], plain);
    return plain != NULL;
}

/* hidden[:, 0] is exported as a Gather, and the first-token pass moves Slices. */
bool plain_first_token(builder *b, node *n)
{
    value *x = node_input(n, 0);
    const value *index = node_is(n, "Gather") ? node_input(n, 1) : NULL;
    if (known_contents(index) != 1 || !dim_is(index->contents[0], 0) || x->shape.rank != 3 ||
        !x->producer || value_only_reader(x) != n)
        return false;
    int64_t axis = node_int(n, "axis", 0);
    if (axis != 1 && axis != -2)
        return false;
    value *first = op_slice(b, x, 1, 0, 1);
    pass_replace(b, n->outputs[0], index->shape.rank == 0 ? op_squeeze(b, first, 1) : first);
    return true;
}

/* The matrix that `v` repeats for each item of a batch, or else `v`. */
static value *unrepeated(value *v)
{
    const node *expand = made_by(v, "Expand");
    value *x = expand ? node_input(expand, 0) : NULL;
    bool is_repeated = x && x->constant && x->shape.rank == 2 && v->shape.rank > 2 &&
                       dim_same(x->shape.dims[0], shape_from_end(&v->shape, -2)) &&
                       dim_same(x->shape.dims[1], shape_from_end(&v->shape, -1));
    return is_repeated ? x : v;
}

/* PyTorch turns some linear layers into batched products. Only a bare weight is quantised. */
bool plain_product(builder *b, node *n)
{
    if (!node_is(n, "MatMul") || !node_input(n, 1))
        return false;
    value *factors[] = {unrepeated(node_input(n, 0)), unrepeated(node_input(n, 1))};
    if (factors[0] == node_input(n, 0) && factors[1] == node_input(n, 1))
        return false;
    const node *bare = build_like(b, n, factors);
    /* The shape that a file declares for an output may be wrong. */
    if (!bare || value_is_output(n->outputs[0]) ||
        !shape_same(&bare->outputs[0]->shape, &n->outputs[0]->shape))
        return false;
    pass_replace(b, n->outputs[0], bare->outputs[0]);
    return true;
}
