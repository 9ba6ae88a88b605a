#include "measure/tables.h"

#include "base/text.h"

/* Bounds on the walk, whose paths may fork and join. */
enum { DEEPEST = 12, MOST_VISITS = 4096 };

/* A quantised or narrowed table may have a shape only where it is stored. */
static int64_t size_along(const value *table, int64_t axis)
{
    while (table && table->shape.rank < 0 &&
           (node_is(table->producer, "Cast") || node_is(table->producer, "Identity") ||
            node_is(table->producer, "DequantizeLinear")))
        table = node_input(table->producer, 0);
    int at = 0;
    if (!table || !axis_resolve(axis, table->shape.rank, &at))
        return 0;
    dim size = table->shape.dims[at];
    return size.known ? size.size : 0;
}

static int64_t rows_looked_up(const node *n, size_t slot)
{
    if (slot == 1 && (node_is(n, "Gather") || node_is(n, "GatherElements")))
        return size_along(node_input(n, 0), node_int(n, "axis", 0));
    if (slot == 1 && text_equal(n->op, "GatherBlockQuantized"))
        return size_along(node_input(n, 0), node_int(n, "gather_axis", 0));
    /* It takes ids and token types, and then the tables of words, positions and types. */
    if (slot < 2 && text_ends_with(n->op, "EmbedLayerNormalization"))
        return size_along(node_input(n, slot == 0 ? 2 : 4), 0);
    return 0;
}

static bool only_moves(const node *n, size_t slot)
{
    if (node_is(n, "Concat") || node_is(n, "Where"))
        return slot > 0 || node_is(n, "Concat");
    return slot == 0 && text_in(n->op, TEXTS("Cast", "CastLike", "Identity", "Reshape", "Flatten",
                                             "Squeeze", "Unsqueeze", "Transpose", "Expand", "Tile",
                                             "Slice", "Split", "Pad", "Gather", "GatherND"));
}

static int64_t smaller_table(int64_t a, int64_t b)
{
    return a > 0 && (b <= 0 || a < b) ? a : b;
}

static int64_t follow(const value *v, int depth, int *visits)
{
    int64_t rows = 0;
    for (const use *u = v ? v->uses : NULL; u && ++*visits < MOST_VISITS; u = u->next) {
        if (!u->node)
            continue;
        size_t slot = (size_t)(u - u->node->inputs);
        rows = smaller_table(rows_looked_up(u->node, slot), rows);
        bool goes_on = depth < DEEPEST && only_moves(u->node, slot);
        for (size_t i = 0; goes_on && i < u->node->output_count; i++)
            rows = smaller_table(follow(u->node->outputs[i], depth + 1, visits), rows);
    }
    return rows;
}

int64_t table_rows_for(const value *indices)
{
    int visits = 0;
    return follow(indices, 0, &visits);
}
