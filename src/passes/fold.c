/* Replaces a node whose inputs are constants by its result, where the file stays about as small.
 * Small constants are loaded and evaluated. A weight is not: its result is a recipe. */
#include <math.h>

#include "base/checked.h"
#include "base/text.h"
#include "ops/evaluate.h"
#include "passes/simplify.h"
#include "tensor/folds.h"
#include "tensor/recipes.h"

enum {
    ALWAYS_FOLDED = 256,      /* bytes of a result, which are about those of its node */
    LARGEST_LOADED = 1 << 17, /* bytes of one node's inputs */
    MOST_EXPANSION = 1 << 10, /* bytes by which a result may exceed its inputs */
    MOST_GROWTH = 1 << 17,    /* bytes for the whole file, where inputs stay for other readers */
    MOST_HANDLED = 1 << 24,   /* bytes for the whole model, to bound memory and time */
};

static bool is_weight(const value *v)
{
    return v && v->constant && v->constant->type == v->type &&
           tensor_bytes(v->constant) > ALWAYS_FOLDED;
}

/* The one axis of `weight` along which `factors` varies, or the last if it does not; -1 if there
 * are several, or if the result would have another shape. */
static int varying_axis(extent weight, extent factors)
{
    int found = -1;
    if (factors.rank > weight.rank)
        return -1;
    for (int i = 0; i < factors.rank; i++) {
        int axis = weight.rank - factors.rank + i;
        if (factors.dims[i] != 1 && (found >= 0 || factors.dims[i] != weight.dims[axis]))
            return -1;
        found = factors.dims[i] != 1 ? axis : found;
    }
    return found >= 0 ? found : weight.rank - 1;
}

static const tensor *scaled(builder *b, arena *scratch, const tensor *weight, const value *by,
                            scaling how)
{
    if (!by || weight->type != DTYPE_FLOAT32 || by->type != DTYPE_FLOAT32)
        return NULL;
    int axis = varying_axis(weight->size, by->constant->size);
    size_t count = axis < 0 ? 0 : (size_t)weight->size.dims[axis];
    if (count == 0 || count > LARGEST_LOADED / sizeof(float))
        return NULL;
    const float *given = tensor_load(scratch, by->constant, b->err);
    float *factors = arena_new(scratch, float, count);
    if (!given || !factors)
        return no_memory(b->err);
    for (size_t i = 0; i < count; i++)
        factors[i] = given[i % tensor_count(by->constant)];
    return tensor_scale(b->model->memory, weight, axis, factors, how, b->err);
}

/* Weight normalisation divides by this: a ReduceL2 over all axes but one. */
static const tensor *norms(builder *b, arena *scratch, const node *n, const tensor *weight)
{
    bool reduced[MAX_RANK];
    if (weight->type != DTYPE_FLOAT32 || !evaluate_reduced_axes(n, weight->size.rank, reduced))
        return NULL;
    extent size = {0};
    int kept = -1;
    for (int i = 0; i < weight->size.rank; i++) {
        if (!reduced[i] && kept >= 0)
            return NULL;
        kept = reduced[i] ? kept : i;
        if (!reduced[i] || node_int(n, "keepdims", 1))
            size.dims[size.rank++] = reduced[i] ? 1 : weight->size.dims[i];
    }
    size_t count = kept < 0 ? 0 : (size_t)weight->size.dims[kept];
    if (count == 0 || count > LARGEST_LOADED / sizeof(float))
        return NULL;
    double *sums = arena_new(scratch, double, count);
    float *roots = arena_new(scratch, float, count);
    if (!sums || !roots || !tensor_sum_squares(weight, kept, sums, b->err))
        return no_memory(b->err);
    for (size_t i = 0; i < count; i++)
        roots[i] = (float)sqrt(sums[i]);
    return tensor_from_bytes(b->model->memory, DTYPE_FLOAT32, size, roots, b->err);
}

static const tensor *recipe_for(builder *b, arena *scratch, const node *n, const value *weight)
{
    const tensor *t = weight->constant;
    bool is_first = weight == node_input(n, 0);
    extent numbers;
    if (node_is(n, "Mul") || (node_is(n, "Div") && is_first))
        return scaled(b, scratch, t, other_operand(n, weight),
                      node_is(n, "Mul") ? SCALE_MULTIPLY : SCALE_DIVIDE);
    if (node_is(n, "Transpose") && t->size.rank == 2 && evaluate_order(n, 2, &numbers))
        return numbers.dims[0] == 1 ? tensor_transpose(b->model->memory, t, b->err) : NULL;
    if (is_first && evaluate_new_size(n, t->size, &numbers))
        return tensor_reshape(b->model->memory, t, numbers, b->err);
    return NULL;
}

static value *largest_input(const node *n)
{
    value *largest = node_input(n, 0);
    for (size_t i = 1; i < n->input_count; i++) {
        value *v = node_input(n, i);
        if (v && tensor_bytes(v->constant) > tensor_bytes(largest->constant))
            largest = v;
    }
    return largest;
}

static value *fold_weight(builder *b, const node *n, const value *weight)
{
    arena scratch = {0};
    const tensor *t = NULL;
    if (node_is(n, "ReduceL2"))
        t = norms(b, &scratch, n, weight->constant);
    else if (value_only_reader(weight) == n && tensor_fold_depth(weight->constant) < DEEPEST_FOLD)
        t = recipe_for(b, &scratch, n, weight);
    arena_free(&scratch);
    return t ? build_constant(b, t->bytes ? n->outputs[0]->name : weight->name, t) : NULL;
}

/* Whether the node is how a file keeps a weight small, or stores it once for several readers. */
static bool saves_space(const node *n)
{
    const value *x = node_input(n, 0);
    if (node_is(n, "Cast"))
        return x->type != DTYPE_BOOL && dtype_size(x->type) <= 2 &&
               dtype_size((dtype)node_int(n, "to", 0)) > dtype_size(x->type) &&
               tensor_count(x->constant) > MAX_RANK;
    return is_weight(x) && x->shape.rank >= 2 && value_only_reader(x) != n &&
           text_in(n->op, TEXTS("Transpose", "Reshape", "Flatten", "Squeeze", "Unsqueeze"));
}

static value *fold_small(builder *b, const node *n, fold_costs *costs)
{
    size_t loaded = 0;
    size_t freed = 0;
    for (size_t i = 0; i < n->input_count && loaded <= LARGEST_LOADED; i++) {
        const value *v = node_input(n, i);
        loaded += v ? tensor_bytes(v->constant) : 0;
        freed += v && value_only_reader(v) == n ? tensor_bytes(v->constant) : 0;
    }
    bool has_room = costs->handled < MOST_HANDLED;
    if (loaded > (has_room ? LARGEST_LOADED : 2 * ALWAYS_FOLDED) || saves_space(n))
        return NULL;
    size_t room = min_size(loaded + MOST_EXPANSION, freed + MOST_GROWTH - costs->growth);
    const tensor *t = evaluate_node(n, max_size(has_room ? room : 0, ALWAYS_FOLDED), b->err);
    size_t made = t ? tensor_bytes(t) : 0;
    if (max_size(loaded, made) > ALWAYS_FOLDED)
        costs->handled += max_size(loaded, made);
    if (made > ALWAYS_FOLDED && made > freed)
        costs->growth += made - freed;
    return t ? build_constant(b, n->outputs[0]->name, t) : NULL;
}

bool fold_constants(builder *b, node *n, fold_costs *costs)
{
    if (n->output_count != 1)
        return false;
    for (size_t i = 0; i < n->input_count; i++) {
        if (node_input(n, i) && !node_input(n, i)->constant)
            return false;
    }
    const value *largest = largest_input(n);
    value *result = is_weight(largest) ? fold_weight(b, n, largest) : NULL;
    if (!result)
        result = fold_small(b, n, costs);
    if (result)
        pass_replace(b, n->outputs[0], result);
    return result != NULL;
}
