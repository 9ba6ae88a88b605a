/* Has the second of two Transposes, Unsqueezes or reshapes do the work of both. */
#include "base/text.h"
#include "ops/evaluate.h"
#include "passes/simplify.h"

static void set_integers(builder *b, node *n, const char *name, extent numbers)
{
    size_t count = (size_t)numbers.rank;
    int_list list = {arena_copy(b->model->memory, numbers.dims, count * sizeof(int64_t)), count};
    if (!list.items || !node_set_attribute(n, INTS_ATTRIBUTE(name, list)))
        no_memory(b->err);
}

static bool join_transposes(builder *b, node *n, const node *first)
{
    int rank = node_input(n, 0)->shape.rank;
    extent before;
    extent order;
    if (rank < 1 || !evaluate_order(first, rank, &before) || !evaluate_order(n, rank, &order))
        return false;
    for (int i = 0; i < rank; i++)
        order.dims[i] = before.dims[order.dims[i]];
    set_integers(b, n, "perm", order);
    return true;
}

static bool join_unsqueezes(builder *b, node *n, const node *first)
{
    /* Unsqueeze a tensor whose own axes are not 1 long, and see where the ones end up. */
    extent start = {.rank = node_input(first, 0)->shape.rank};
    for (int i = 0; i < start.rank; i++)
        start.dims[i] = 2;
    extent middle;
    extent end;
    if (start.rank < 0 || !evaluate_new_size(first, start, &middle) ||
        !evaluate_new_size(n, middle, &end))
        return false;
    extent axes = {0};
    for (int i = 0; i < end.rank; i++) {
        if (end.dims[i] == 1)
            axes.dims[axes.rank++] = i;
    }
    if (node_input(n, 1))
        node_set_input(n, 1, build_ints(b, (int_list){axes.dims, (size_t)axes.rank}));
    else
        set_integers(b, n, "axes", axes);
    return true;
}

/* A 0 in the target copies a dimension, which must then be the same one step earlier. */
static bool reshapes_alike(const node *n, const value *earlier)
{
    const value *x = node_input(n, 0);
    extent target;
    if (node_int(n, "allowzero", 0))
        return true;
    bool ok = evaluate_integers(n, 1, NULL, &target);
    for (int i = 0; ok && i < target.rank; i++)
        ok = target.dims[i] != 0 || (i < x->shape.rank && i < earlier->shape.rank &&
                                     dim_same(x->shape.dims[i], earlier->shape.dims[i]));
    return ok;
}

static bool can_skip(builder *b, node *n, const node *first)
{
    if (node_is(n, "Transpose") && node_is(first, "Transpose"))
        return join_transposes(b, n, first);
    if (node_is(n, "Unsqueeze") && node_is(first, "Unsqueeze"))
        return join_unsqueezes(b, n, first);
    return node_is(n, "Reshape") &&
           text_in(first->op, TEXTS("Reshape", "Flatten", "Squeeze", "Unsqueeze")) &&
           reshapes_alike(n, node_input(first, 0));
}

void shorten_chain(builder *b, node *n)
{
    const node *first = node_input(n, 0)->producer;
    if (first && !first->domain[0] && node_input(first, 0) && can_skip(b, n, first))
        node_set_input(n, 0, node_input(first, 0));
}
