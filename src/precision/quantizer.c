#include "precision/quantizer.h"

#include "base/list.h"
#include "base/text.h"
#include "tensor/recipes.h"

/* Narrower matrices, such as a classifier's last layer and the table of token types, save next to
 * nothing, and their error would go straight into the answers. */
enum { NARROWEST = 32 };

const tensor *quantizer_floats(builder *b, const quantizer *q, const value *weights)
{
    if (!q->plan->origin)
        return weights->constant;
    return tensor_finite_floats(b->model->memory, weights->constant, constant_name(weights),
                                q->plan->origin, b->err);
}

stored_codes quantizer_codes(builder *b, quantizer *q, matrix_use weights)
{
    value_notes *notes = weights.is_table ? &q->by_row : &q->by_column;
    const stored_codes *known = notes_get(notes, weights.matrix);
    if (known)
        return *known;
    const char *name = constant_name(weights.matrix);
    quantized tensors = q->format->quantize(b, q, weights);
    stored_codes made = {
        build_constant(b, build_text(b, "%s.%s", name, q->format->suffix), tensors.codes)};
    made.scales = build_constant(b, build_text(b, "%s.scale", name), tensors.scales);
    if (q->format->zero_points)
        made.zero_points =
            build_constant(b, build_text(b, "%s.zero_point", name), tensors.zero_points);
    notes_put(b, notes, weights.matrix, &made, sizeof made);
    return made;
}

static bool looks_up(const node *n, size_t input)
{
    return node_is(n, "Gather") && input == 0 && node_int(n, "axis", 0) == 0;
}

static bool convolves(const node *n, size_t input)
{
    return (node_is(n, "Conv") || node_is(n, "ConvTranspose")) && input == 1;
}

static bool multiplies(const node *n, size_t input)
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
        if (!transposed && node_is(n, "Transpose") && transposed_matrix(n->outputs[0]))
            find_readers(n->outputs[0], true, found);
        else if (!transposed && looks_up(n, input))
            found->look_up = true;
        else if (!multiplies(n, input) && (transposed || !convolves(n, input)))
            found->other = true;
    }
}

/* As they were before any was rewritten. */
static readers readers_of(builder *b, quantizer *q, const value *weights)
{
    const readers *known = notes_get(&q->readers, weights);
    if (known)
        return *known;
    readers found = {0};
    find_readers(weights, false, &found);
    notes_put(b, &q->readers, weights, &found, sizeof found);
    return found;
}

/* A convolution has a scale per filter, and anything else one for each row. */
static int64_t scaled_rows(const node *n, size_t input, const tensor *t)
{
    return convolves(n, input) ? t->size.dims[0] : (int64_t)t->rows;
}

static const char *reason_to_keep(builder *b, quantizer *q, const node *n, size_t input,
                                  const value *weights)
{
    const quantize_plan *plan = q->plan;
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
    int64_t rows = scaled_rows(n, input, weights->constant);
    if (rows < NARROWEST || (int64_t)tensor_count(weights->constant) / rows < NARROWEST)
        return "too narrow to gain anything";
    if (readers_of(b, q, weights).other)
        return "another operator needs it in float";
    const value *ids = looks_up(n, input) ? node_input(n, 1) : NULL;
    if (ids && (ids->shape.rank == RANK_UNKNOWN || ids->shape.rank > MAX_RANK - 3))
        return "the rank of its indices is unknown or too high";
    return NULL;
}

/* Only a table that is also looked up keeps its rows. Other matrices are turned here, so that no
 * runtime has to. */
static matrix_use oriented(builder *b, quantizer *q, const value *weights, bool transposed)
{
    if (!transposed || readers_of(b, q, weights).look_up)
        return (matrix_use){weights, .is_table = transposed};
    value *turned = notes_value(b, &q->transposes, weights);
    if (!turned) {
        const tensor *t = tensor_transpose(b->model->memory, weights->constant, b->err);
        turned = build_constant(b, build_text(b, "%s.T", constant_name(weights)), t);
        notes_put_value(b, &q->transposes, weights, turned);
    }
    return (matrix_use){turned};
}

static value *scaled_by(builder *b, value *x, float factor)
{
    return factor == 1 ? x : op_with_float(b, "Mul", x, factor);
}

/* A MatMul is a Gemm with the default attributes and no bias. */
static value *multiply(builder *b, quantizer *q, const node *n, const value *weights)
{
    bool transposed = (weights != node_input(n, 1)) != (node_int(n, "transB", 0) != 0);
    matrix_use used = oriented(b, q, weights, transposed);
    if (failed(b->err))
        return &b->poison;
    value *x = node_input(n, 0);
    if (node_int(n, "transA", 0))
        x = op_transpose(b, x, INTS(1, 0));
    value *y = scaled_by(b, q->format->multiply(b, q, x, used), node_float(n, "alpha", 1));
    value *bias = node_input(n, 2);
    float beta = node_float(n, "beta", 1);
    return bias && beta != 0 ? op_add(b, y, scaled_by(b, bias, beta)) : y;
}

/* Gives the value that replaces the node's, or NULL if the node itself stays. */
static value *quantize_input(builder *b, quantizer *q, node *n, size_t input, const value *weights)
{
    if (looks_up(n, input))
        return q->format->look_up(b, q, weights, node_input(n, 1));
    if (multiplies(n, input) && input == 1 && weights->shape.rank == 2)
        return multiply(b, q, n, weights);
    bool has_integer_kernel = q->format == &format_int8 || q->format == &format_uint8;
    if (node_is(n, "Conv") && has_integer_kernel && list_has(q->plan->op_types, "Conv"))
        return int8_convolve(b, q, n);
    value *floats = scaled_in_float(b, q, weights, scaled_rows(n, input, weights->constant));
    if (weights != node_input(n, input))
        floats = op_transpose(b, floats, INTS(1, 0));
    if (!failed(b->err))
        node_set_input(n, input, floats);
    return NULL;
}

/* The floating-point weights behind an input, if there are any to speak of. */
static const value *weights_at(const node *n, size_t input)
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

static void rewrite(builder *b, node *n, void *state)
{
    quantizer *q = state;
    bool is_whole = n->output_count > 0 && n->outputs[0] && node_input(n, 0) && node_input(n, 1);
    for (size_t input = 0; is_whole && input < n->input_count; input++) {
        const value *weights = weights_at(n, input);
        const char *reason = weights ? reason_to_keep(b, q, n, input, weights) : NULL;
        if (reason)
            kept_add(b->model->memory, q->kept, n->module, reason, b->err);
        q->kept->quantized += weights && !reason;
        value *result = weights && !reason ? quantize_input(b, q, n, input, weights) : NULL;
        if (result) {
            pass_replace(b, n->outputs[0], result);
            return;
        }
    }
}

const pass pass_quantize = {.name = "quantize", .rewrite = rewrite, .nested = true};
