/* int8 with standard operators only: a scale per weight column, per embedding row and per token.
 * No token's result depends on another's range, so a text gives the same answer in any batch. */
#include "build/ops.h"
#include "ops/floor.h"
#include "precision/precision.h"
#include "tensor/quantize.h"

/* Narrower matrices, such as a classifier's last layer and the table of token types, save next to
 * nothing, and their error would go straight into the answers. */
enum { NARROWEST = 32 };

/* The codes kept for a GELU's small dip below zero. Fewer would coarsen tokens with a low peak. */
enum { CODES_BELOW_GELU = 24 };

typedef struct codes {
    value *codes, *scales;
} codes;

/* An activation is about (code - zero point) * peak * step. */
typedef struct token_codes {
    value *codes, *zero_point;
    value *peaks; /* one for each token */
    value *step;
} token_codes;

typedef struct quantizing {
    value_notes products, tables, activations, steps;
} quantizing;

static bool is_worth_it(const value *matrix)
{
    return matrix && matrix->constant && matrix->type == DTYPE_FLOAT32 && matrix->shape.rank == 2 &&
           matrix->constant->rows >= NARROWEST && matrix->constant->columns >= NARROWEST;
}

static bool is_transposed_somewhere(const value *table)
{
    for (const use *u = table->uses; u; u = u->next) {
        if (node_is(u->node, "Transpose"))
            return true;
    }
    return false;
}

static codes constant_codes(builder *b, value_notes *notes, const value *matrix,
                            quantized (*quantize)(arena *, const tensor *, error *))
{
    const codes *known = notes_get(notes, matrix);
    if (known)
        return *known;
    quantized tensors = quantize(b->model->memory, matrix->constant, b->err);
    codes made = {.codes =
                      build_constant(b, build_text(b, "%s.int8", matrix->name), tensors.codes)};
    made.scales = build_constant(b, build_text(b, "%s.scale", matrix->name), tensors.scales);
    notes_put(b, notes, matrix, &made, sizeof made);
    return made;
}

/* A table that a decoder shares is stored once, in codes that suit both. */
static codes table_codes(builder *b, quantizing *q, const value *table)
{
    return constant_codes(b, &q->tables, table,
                          is_transposed_somewhere(table) ? quantize_tied_table : quantize_table);
}

/* `number`, which is at most 1, in a form that cannot be folded while an axis is free.
 *
 * ONNX Runtime applies the column scales inside its integer kernel only if they are multiplied by
 * a scalar at run time. Giving it the tokens' scales there instead would be silently wrong: it
 * then takes in the bias too, and adds that before it scales. */
static value *unfoldable(builder *b, quantizing *q, value *number, value *x)
{
    value *const *known = notes_get(&q->steps, number);
    if (known)
        return *known;
    value *size = op_cast(b, op_unary(b, "Size", x), DTYPE_FLOAT32);
    value *same = op_binary(b, "Min", size, number);
    notes_put(b, &q->steps, number, &same, sizeof(value *));
    return same;
}

static token_codes activation_codes(builder *b, quantizing *q, value *x)
{
    const token_codes *known = notes_get(&q->activations, x);
    if (known)
        return *known;
    /* After a GELU or ReLU nearly all codes can go to positive numbers, which halves the step. */
    float lowest = 0;
    bool lopsided = value_floor(x, &lowest);
    int codes_below = lowest < 0 ? CODES_BELOW_GELU : 0;
    int zero = lopsided ? codes_below : 128;
    float step = 1 / (float)(255 - zero);
    float smallest_peak = lowest < 0 ? -lowest / ((float)codes_below * step) : 1e-12F;

    value *peaks = op_reduce(b, "ReduceMax", lopsided ? x : op_unary(b, "Abs", x), -1);
    token_codes made = {.peaks = op_with_float(b, "Max", peaks, smallest_peak)};
    value *within_one = op_div(b, x, made.peaks);
    value *fixed_step = build_float(b, step);
    made.zero_point = build_byte(b, DTYPE_UINT8, zero);
    made.codes = build_op(b, "QuantizeLinear", VALUES(within_one, fixed_step, made.zero_point),
                          NO_ATTRIBUTES);
    made.step = unfoldable(b, q, fixed_step, x);
    notes_put(b, &q->activations, x, &made, sizeof made);
    return made;
}

static void quantize_product(builder *b, quantizing *q, node *n)
{
    const value *weights = product_weights(n);
    bool is_table = weights != node_input(n, 1);
    codes w = is_table ? table_codes(b, q, weights)
                       : constant_codes(b, &q->products, weights, quantize_weights);
    if (is_table)
        w.codes = op_unary(b, "Transpose", w.codes);
    token_codes x = activation_codes(b, q, node_input(n, 0));
    /* Leaving out the weights' zero point corrupts ONNX Runtime's heap under one session option. */
    value *zero = build_byte(b, DTYPE_INT8, 0);
    value *sums =
        build_op(b, "MatMulInteger", VALUES(x.codes, w.codes, x.zero_point, zero), NO_ATTRIBUTES);
    value *floats = op_cast(b, sums, DTYPE_FLOAT32);
    value *scaled = op_mul(b, floats, op_mul(b, x.step, w.scales));
    pass_replace(b, n->outputs[0], op_mul(b, scaled, x.peaks));
}

static void quantize_lookup(builder *b, quantizing *q, node *n)
{
    codes table = table_codes(b, q, node_input(n, 0));
    value *ids = node_input(n, 1);
    value *rows = op_cast(b, op_gather(b, table.codes, ids, 0), DTYPE_FLOAT32);
    value *scales = op_unsqueeze(b, op_gather(b, table.scales, ids, 0), INTS(-1));
    pass_replace(b, n->outputs[0], op_mul(b, rows, scales));
}

static void rewrite(builder *b, node *n, void *state)
{
    if (is_worth_it(product_weights(n)))
        quantize_product(b, state, n);
    else if (node_is(n, "Gather") && node_int(n, "axis", 0) == 0 && is_worth_it(node_input(n, 0)))
        quantize_lookup(b, state, n);
}

const pass pass_int8 = {.name = "int8", .rewrite = rewrite, .state_size = sizeof(quantizing)};
