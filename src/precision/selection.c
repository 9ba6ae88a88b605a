#include "precision/selection.h"

#include "base/list.h"
#include "precision/quantizer.h"

/* Narrower matrices, such as a classifier's last layer and the table of token types, save next to
 * nothing, and their error would go straight into the answers. */
enum { NARROWEST = 32 };

bool looks_up(const node *n, size_t input)
{
    return node_is(n, "Gather") && input == 0 && node_int(n, "axis", 0) == 0;
}

bool convolves(const node *n, size_t input)
{
    return (node_is(n, "Conv") || node_is(n, "ConvTranspose")) && input == 1;
}

bool multiplies(const node *n, size_t input)
{
    return (node_is(n, "MatMul") || node_is(n, "Gemm")) && input < 2;
}

typedef struct readers {
    bool look_up, other;
} readers;

static void find_readers(const value *v, bool transposed, readers *found)
{
    for (const use *u = v->uses; u; u = u->next) {
        const node *n = u->node;
        size_t input = n ? (size_t)(u - n->inputs) : 0;
        if (n && !transposed && node_is(n, "Transpose") && transposed_matrix(n->outputs[0]))
            find_readers(n->outputs[0], true, found);
        else if (!transposed && looks_up(n, input))
            found->look_up = true;
        else if (!multiplies(n, input) && (transposed || !convolves(n, input)))
            found->other = true;
    }
}

static readers readers_of(builder *b, selection *s, const value *weights)
{
    const readers *known = notes_get(&s->readers, weights);
    if (known)
        return *known;
    readers found = {0};
    find_readers(weights, false, &found);
    notes_put(b, &s->readers, weights, &found, sizeof found);
    return found;
}

int64_t scaled_rows(const node *n, size_t input, const tensor *t)
{
    return convolves(n, input) ? t->size.dims[0] : (int64_t)t->rows;
}

bool is_looked_up(builder *b, selection *s, const value *weights)
{
    return readers_of(b, s, weights).look_up;
}

bool is_too_narrow(const node *n, size_t input, const value *weights)
{
    int64_t rows = scaled_rows(n, input, weights->constant);
    return rows < NARROWEST || (int64_t)tensor_count(weights->constant) / rows < NARROWEST;
}

bool plan_names(const quantize_plan *plan, const value *weights)
{
    return map_get(&plan->formats, constant_name(weights)) != NULL;
}

bool plan_allows_convolution(const quantize_plan *plan, const node *n)
{
    return !list_matches(plan->excluded, n->module) &&
           (plan->op_types.count == 0 || list_has(plan->op_types, "Conv"));
}

static const char *reason_in_plan(const quantize_plan *plan, const node *n, size_t input,
                                  const value *weights)
{
    if (list_matches(plan->excluded, n->module))
        return "excluded";
    if (!looks_up(n, input) && !convolves(n, input) && !multiplies(n, input))
        return "its operator has no integer form";
    if (plan->op_types.count > 0 && !list_has(plan->op_types, convolves(n, input) ? "Conv" : n->op))
        return "its operator was not chosen";
    if (weights->type != DTYPE_FLOAT32)
        return "not float32";
    if (looks_up(n, input) && weights->shape.rank != 2)
        return "not a matrix";
    /* A narrow convolution may be planned in integers for its neighbours' sake. */
    if (is_too_narrow(n, input, weights) && !(convolves(n, input) && plan_names(plan, weights)))
        return "too narrow to gain anything";
    return NULL;
}

bool plan_takes(const quantize_plan *plan, const node *n, weighted_product product)
{
    return product.matrix && !reason_in_plan(plan, n, 1, product.matrix);
}

const char *reason_to_keep(builder *b, selection *s, const node *n, size_t input,
                           const value *weights)
{
    const char *reason = reason_in_plan(s->plan, n, input, weights);
    if (reason)
        return reason;
    if (readers_of(b, s, weights).other)
        return "another operator needs it in float";
    const value *ids = looks_up(n, input) ? node_input(n, 1) : NULL;
    if (ids && (ids->shape.rank == RANK_UNKNOWN || ids->shape.rank > MAX_RANK - 3))
        return "the rank of its indices is unknown or too high";
    return NULL;
}

const value *weights_at(const node *n, size_t input)
{
    const value *v = node_input(n, input);
    if (multiplies(n, input) && transposed_matrix(v))
        v = transposed_matrix(v);
    if (!v || !v->constant || v->shape.rank < 2 || node_is(n, "Transpose") ||
        (v->type != DTYPE_FLOAT32 && v->type != DTYPE_FLOAT16 && v->type != DTYPE_FLOAT64))
        return NULL;
    bool is_weighted = looks_up(n, input) || convolves(n, input) || multiplies(n, input);
    return is_weighted || tensor_count(v->constant) >= (size_t)NARROWEST * NARROWEST ? v : NULL;
}
