/* Walks back from a value through what keeps its channels apart and is linear in each, to the
 * constants that set their size: a norm's gain, or the columns of an earlier product. */
#include "precision/absorb.h"

#include "passes/pass.h"
#include "tensor/folds.h"
#include "tensor/recipes.h"

/* With no builder, the walk only looks. */
typedef struct walk {
    builder *builder;
    const float *factors;
    size_t channels;
} walk;

value *scaled_constant(builder *b, const value *original, int axis, const float *factors,
                       bool divide)
{
    arena *memory = b->model->memory;
    const tensor *t = original->constant;
    /* Transposing last lets the quantiser's own transpose cancel it. */
    bool turned = t->size.rank == 2 && t->by_columns;
    if (turned)
        t = tensor_transpose(memory, t, b->err);
    if (t)
        t = tensor_scale(memory, t, turned ? 1 - axis : axis, factors,
                         divide ? SCALE_DIVIDE : SCALE_MULTIPLY, b->err);
    value *made =
        build_constant(b, original->name, turned ? tensor_transpose(memory, t, b->err) : t);
    made->statistics = original->statistics;
    return made;
}

static bool has_one_reader(const value *v)
{
    size_t readers = 0;
    for (const use *u = v->uses; u && readers < 2; u = u->next)
        readers += !node_is(u->node, "Shape");
    return readers == 1;
}

static bool is_channel_vector(const walk *w, const value *v)
{
    return v && v->constant && v->type == DTYPE_FLOAT32 && v->shape.rank == 1 &&
           dim_is(v->shape.dims[0], (int64_t)w->channels);
}

static bool divide_input(const walk *w, node *n, size_t input, int axis)
{
    value *made = w->builder
                      ? scaled_constant(w->builder, node_input(n, input), axis, w->factors, true)
                      : NULL;
    if (made && !failed(w->builder->err))
        node_set_input(n, input, made);
    return true;
}

/* A bias may be absent. */
static bool divide_bias(const walk *w, node *n, size_t input)
{
    return !node_input(n, input) ||
           (is_channel_vector(w, node_input(n, input)) && divide_input(w, n, input, 0));
}

static bool divide_product(const walk *w, node *n)
{
    weighted_product product = product_of(n);
    return product.matrix && value_only_reader(product.matrix) == n &&
           divide_input(w, n, 1, product.transposed ? 0 : 1) && divide_bias(w, n, 2);
}

/* The input of `v`'s producer, if that is `op` and nothing else needs it. */
static value *through(const value *v, const char *op, size_t input)
{
    value *source = v && node_is(v->producer, op) ? node_input(v->producer, input) : NULL;
    return source && has_one_reader(source) ? source : NULL;
}

static value *through_head_swap(const value *v)
{
    return v && swaps_heads(v->producer) ? through(v, "Transpose", 0) : NULL;
}

static bool ends_in_heads(const walk *w, const value *v)
{
    const dim *dims = v ? v->shape.dims : NULL;
    return v && v->shape.rank == 4 && dims[2].known && dims[3].known &&
           dims[2].size * dims[3].size == (int64_t)w->channels;
}

/* Attention mixes positions, so each channel of its result comes from the same one of V. */
static value *attended_values(const walk *w, const value *merged)
{
    value *by_head = through(merged, "Reshape", 0);
    value *split = through_head_swap(through(through_head_swap(by_head), "MatMul", 1));
    return ends_in_heads(w, by_head) && ends_in_heads(w, split) &&
                   dim_same(by_head->shape.dims[3], split->shape.dims[3])
               ? through(split, "Reshape", 0)
               : NULL;
}

static bool divide_value(const walk *w, value *x);

/* The other parts get a factor of one. */
static bool divide_part(const walk *w, const value *part)
{
    const node *split = part->producer;
    int64_t axis = node_int(split, "axis", 0);
    size_t start = 0;
    walk whole = {w->builder};
    for (size_t i = 0; i < split->output_count; i++) {
        dim width = split->outputs[i] ? shape_from_end(&split->outputs[i]->shape, -1) : DIM_UNKNOWN;
        if (!width.known || (axis != -1 && axis != part->shape.rank - 1))
            return false;
        start = split->outputs[i] == part ? whole.channels : start;
        whole.channels += (size_t)width.size;
    }
    float *factors =
        w->builder ? arena_new(w->builder->model->memory, float, whole.channels) : NULL;
    if (w->builder && !factors)
        return fail_memory(w->builder->err);
    for (size_t k = 0; factors && k < whole.channels; k++)
        factors[k] = k >= start && k < start + w->channels ? w->factors[k - start] : 1;
    whole.factors = factors;
    return divide_value(&whole, node_input(split, 0));
}

static bool divide_value(const walk *w, value *x)
{
    node *n = x ? x->producer : NULL;
    if (!n || !has_one_reader(x) || !dim_is(shape_from_end(&x->shape, -1), (int64_t)w->channels))
        return false;
    size_t vector = is_channel_vector(w, node_input(n, 1));
    bool has_vector = is_channel_vector(w, node_input(n, vector));
    if (node_is(n, "LayerNormalization"))
        return vector == 1 && divide_input(w, n, 1, 0) && divide_bias(w, n, 2);
    if (node_is(n, "Mul"))
        return has_vector && divide_input(w, n, vector, 0);
    if (node_is(n, "Add"))
        return has_vector && divide_input(w, n, vector, 0) &&
               divide_value(w, node_input(n, 1 - vector));
    if (node_is(n, "Relu"))
        return divide_value(w, node_input(n, 0));
    if (node_is(n, "Reshape"))
        return divide_value(w, attended_values(w, x));
    return node_is(n, "Split") ? divide_part(w, x) : divide_product(w, n);
}

bool can_absorb(value *x, size_t channels)
{
    return divide_value(&(walk){.channels = channels}, x);
}

void absorb(builder *b, value *x, const float *factors, size_t channels)
{
    divide_value(&(walk){b, factors, channels}, x);
}
