/* Cuts up a constant matrix or vector that only Split or Slice reads. Attention often keeps Q, K
 * and V in one matrix, and a quantiser has to see three. */
#include "ops/evaluate.h"
#include "passes/simplify.h"
#include "tensor/folds.h"

enum { MOST_SLICES = 8, LARGEST_IN_MEMORY = 256 };

typedef struct piece {
    int axis;
    int64_t start, count;
} piece;

/* Fills in the count from the result's inferred shape; false if that does not fit. */
static bool measure(const tensor *whole, const value *result, int64_t axis, piece *p)
{
    int rank = whole->size.rank;
    if (!result || result->shape.rank != rank || !axis_resolve(axis, rank, &p->axis))
        return false;
    dim count = result->shape.dims[p->axis];
    int64_t size = whole->size.dims[p->axis];
    p->start += p->start < 0 ? size : 0;
    p->count = count.size;
    return count.known && count.size > 0 && p->start >= 0 && p->start <= size - count.size;
}

static bool sliced_piece(const node *n, const value *whole, piece *p)
{
    extent starts;
    extent axes;
    extent steps;
    if (!n || !node_is(n, "Slice") || node_input(n, 0) != whole || n->output_count != 1 ||
        !evaluate_integers(n, 1, "starts", &starts) || !evaluate_integers(n, 3, "axes", &axes) ||
        !evaluate_integers(n, 4, NULL, &steps) || starts.rank != 1 ||
        (steps.rank > 0 && steps.dims[0] != 1))
        return false;
    p->start = starts.dims[0];
    return measure(whole->constant, n->outputs[0], axes.rank > 0 ? axes.dims[0] : 0, p);
}

/* Whether the pieces that are read take no more room than the whole. */
static bool only_sliced(const value *whole)
{
    size_t readers = 0;
    size_t elements = 0;
    const tensor *t = whole->constant;
    for (const use *u = whole->uses; u; u = u->next) {
        piece p;
        if (++readers > MOST_SLICES || !sliced_piece(u->node, whole, &p))
            return false;
        elements += tensor_count(t) / (size_t)t->size.dims[p.axis] * (size_t)p.count;
    }
    return elements <= tensor_count(t);
}

static void replace_by_piece(builder *b, value *result, const value *whole, piece p)
{
    arena *memory = b->model->memory;
    const tensor *t = tensor_cut(memory, whole->constant, p.axis, p.start, p.count, b->err);
    /* Shape rules read small constants. */
    const void *bytes =
        t && tensor_bytes(t) <= LARGEST_IN_MEMORY ? tensor_load(memory, t, b->err) : NULL;
    if (bytes)
        t = tensor_from_bytes(memory, t->type, t->size, bytes, b->err);
    pass_replace(b, result, build_constant(b, whole->name, t));
}

static bool fold_split(builder *b, node *n, const value *whole)
{
    piece *pieces = arena_new(b->model->memory, piece, n->output_count);
    if (!pieces)
        return fail_memory(b->err);
    for (size_t i = 0; i < n->output_count; i++) {
        pieces[i].start = i > 0 ? pieces[i - 1].start + pieces[i - 1].count : 0;
        if (!measure(whole->constant, n->outputs[i], node_int(n, "axis", 0), &pieces[i]))
            return false;
    }
    for (size_t i = 0; i < n->output_count; i++)
        replace_by_piece(b, n->outputs[i], whole, pieces[i]);
    return true;
}

bool fold_cut(builder *b, node *n)
{
    const value *whole = node_input(n, 0);
    const tensor *t = whole->constant;
    if (!t || t->type != whole->type || t->size.rank > 2 || tensor_fold_depth(t) >= DEEPEST_FOLD)
        return false;
    if (node_is(n, "Split"))
        return value_only_reader(whole) == n && fold_split(b, n, whole);
    piece p;
    if (!sliced_piece(n, whole, &p) || !only_sliced(whole))
        return false;
    replace_by_piece(b, n->outputs[0], whole, p);
    return true;
}
