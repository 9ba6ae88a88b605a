/* For this folder only: the parts of model_optimize.
 *
 * One simplification opens the way for the next, to any depth. So they are not passes that take
 * turns, but rules that one sweep tries on each node, after those before it have settled. */
#pragma once

#include "passes/pass.h"

/* Constants by their elements. Start from {0} and set `scratch`. */
typedef struct constant_pool {
    arena *scratch;
    map by_sample, by_whole;
    value_notes kept; /* for each constant, the one that stands for it */
} constant_pool;

/* Moves the readers of `v` to an equal constant that the pool was given before, if there is one. */
void pool_add(builder *b, constant_pool *pool, value *v);

/* What folding has cost so far. Start from {0}. */
typedef struct fold_costs {
    size_t handled; /* bytes loaded or computed */
    size_t growth;  /* bytes added to the file */
} fold_costs;

/* Values that a sweep has passed, by a key that says what they are. */
typedef struct sweep_index {
    arena *scratch;
    map nodes, contents, dimensions;
    value_notes input_shapes;
    buffer key;
} sweep_index;

/* These change a node in place. */
void settle_reshape_target(builder *b, node *n);
void shorten_chain(builder *b, node *n);

/* These are true if they have replaced the node. */
bool remove_identity(builder *b, node *n);
bool inline_if(builder *b, node *n);
bool fold_constants(builder *b, node *n, fold_costs *costs);
bool fold_cut(builder *b, node *n);
bool merge_shape_values(builder *b, node *n, sweep_index *index);
bool merge_duplicate(builder *b, node *n, sweep_index *index);
bool fuse_batch_norm(builder *b, node *n);
bool fuse_layer_norm(builder *b, node *n);
bool fuse_gelu(builder *b, node *n);

/* Before merge_shape_values: notes which input has each symbol. */
void index_dimensions(builder *b, sweep_index *index);

/* Files `item` under the index's present key. */
void index_put(builder *b, sweep_index *index, map *table, void *item);

/* Has a product read a table of embeddings through a Transpose, where it reads a transposed copy.
 */
bool tie_transposed_copies(model *m, error *err);

/* How many `contents` a value has; -1 if it has none. */
static inline int known_contents(const value *v)
{
    if (!v || !v->contents || v->shape.rank < 0 || v->shape.rank > 1)
        return -1;
    dim count = v->shape.rank == 0 ? dim_number(1) : v->shape.dims[0];
    return count.known && count.size <= MAX_RANK ? (int)count.size : -1;
}

/* For fusions, which must not leave behind half of what they replace. */

/* The node that makes `v`, if that is `op`. */
static inline node *made_by(const value *v, const char *op)
{
    return v && node_is(v->producer, op) ? v->producer : NULL;
}

/* The only node that reads n's result, if that is `op` and in the same graph. */
static inline node *read_only_by(const node *n, const char *op)
{
    node *reader = n->output_count > 0 && n->outputs[0] ? value_only_reader(n->outputs[0]) : NULL;
    bool fits = reader && node_is(reader, op) && reader->graph == n->graph &&
                reader->output_count == 1 && reader->outputs[0];
    return fits ? reader : NULL;
}

/* The input of a binary node that is not `v`. */
static inline value *other_operand(const node *n, const value *v)
{
    return node_input(n, node_input(n, 0) == v);
}

/* Whether `v` is one float32 that does not add axes to `x`, and which. */
bool scalar_beside(const value *v, const value *x, double *number);
