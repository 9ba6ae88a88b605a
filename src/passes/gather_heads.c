/* After padding is skipped, Q, K and V are each copied three times on their way into attention:
 * split from the merged product, unpacked, and transposed by head. One Gather of head-sized rows
 * does all three. */
#include <inttypes.h>

#include "build/ops.h"
#include "passes/pass.h"

/* Packed rows, and the columns of them that are wanted. */
typedef struct columns {
    value *rows;
    int64_t first, width; /* the width is that of the whole rows */
} columns;

typedef struct gathering {
    map picks; /* all layers pick alike */
    value_notes by_head;
} gathering;

static value *input_of(const value *v, const char *op)
{
    return v && value_only_reader(v) && node_is(v->producer, op) ? node_input(v->producer, 0)
                                                                 : NULL;
}

static columns before_split(value *part)
{
    columns own = {part, 0, part->shape.dims[1].size};
    const node *split = part->producer;
    if (!node_is(split, "Split") || node_int(split, "axis", 0) != -1)
        return own;
    columns whole = {node_input(split, 0)};
    for (size_t i = 0; i < split->output_count; i++) {
        if (!split->outputs[i] || !split->outputs[i]->shape.dims[1].known)
            return own;
        whole.first = split->outputs[i] == part ? whole.width : whole.first;
        whole.width += split->outputs[i]->shape.dims[1].size;
    }
    return whole;
}

/* [batch, heads, sequence]: where each head's slice of each position lies. */
static value *picks_for(builder *b, gathering *g, value *positions, columns from, int64_t heads,
                        int64_t size)
{
    const char *key = build_text(b, "%zu %" PRId64 " %" PRId64 " %" PRId64, positions->id,
                                 from.width / size, from.first / size, heads);
    value *known = map_get(&g->picks, key);
    if (known)
        return known;
    int64_t *numbers = arena_new(b->model->memory, int64_t, (size_t)heads);
    for (int64_t i = 0; numbers && i < heads; i++)
        numbers[i] = from.first / size + i;
    const char *name = build_text(b, "heads_%" PRId64 "_%" PRId64, from.first / size, heads);
    value *offsets = build_vector(b, name, DTYPE_INT64, numbers, (size_t)heads);
    offsets = op_unsqueeze(b, offsets, INTS(1));
    value *spread = op_unsqueeze(b, positions, INTS(1));
    value *picks = op_add(b, op_mul(b, spread, build_int(b, from.width / size)), offsets);
    if (!map_put(b->model->memory, &g->picks, key, picks))
        no_memory(b->err);
    return picks;
}

static void rewrite(builder *b, node *n, void *state)
{
    gathering *g = state;
    const value *split = swaps_heads(n) ? node_input(n, 0) : NULL;
    const value *unpacked = input_of(split, "Reshape");
    value *packed = input_of(unpacked, "Gather");
    if (!packed || packed->shape.rank != 2 || !packed->shape.dims[1].known ||
        node_int(unpacked->producer, "axis", 0) != 0 || unpacked->shape.rank != 3)
        return;
    const dim *dims = split->shape.dims;
    if (split->shape.rank != 4 || !dims[2].known || !dims[3].known || dims[3].size == 0 ||
        !dim_same(dims[0], unpacked->shape.dims[0]) || !dim_same(dims[1], unpacked->shape.dims[1]))
        return;
    int64_t size = dims[3].size;
    columns from = before_split(packed);
    if (from.first % size != 0 || from.width % size != 0)
        return;
    value *pieces = notes_value(b, &g->by_head, from.rows);
    if (!pieces || !dim_is(pieces->shape.dims[1], size))
        pieces =
            notes_put_value(b, &g->by_head, from.rows, op_reshape(b, from.rows, INTS(-1, size)));
    value *picks = picks_for(b, g, node_input(unpacked->producer, 1), from, dims[2].size, size);
    pass_replace(b, n->outputs[0], op_gather(b, pieces, picks, 0));
}

const pass pass_gather_heads = {
    .name = "gather-heads", .rewrite = rewrite, .state_size = sizeof(gathering)};
