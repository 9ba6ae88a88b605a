#include "precision/quantizer.h"

#include "base/list.h"
#include "base/text.h"

/* Narrower matrices, such as a classifier's last layer and the table of token types, save next to
 * nothing, and their error would go straight into the answers. */
enum { NARROWEST = 32 };

bool quantize_plan_parse(quantize_plan *plan, arena *memory, const char *op_types,
                         const char *excluded, int64_t block_size, error *err)
{
    *plan = (quantize_plan){.block_size = block_size};
    if (block_size < SMALLEST_BLOCK || block_size > LARGEST_BLOCK ||
        (block_size & (block_size - 1)) != 0)
        return fail(err, ERROR_USAGE, "the block size must be 16, 32, 64, 128 or 256");
    if (!list_parse(memory, op_types, &plan->op_types, err))
        return false;
    for (size_t i = 0; i < plan->op_types.count; i++) {
        if (!text_in(plan->op_types.items[i], TEXTS("MatMul", "Gemm", "Gather")))
            return fail(err, ERROR_USAGE,
                        "%s cannot be quantised\nChoose from MatMul, Gemm and Gather.",
                        plan->op_types.items[i]);
    }
    return list_parse(memory, excluded, &plan->excluded, err);
}

stored_codes quantizer_codes(builder *b, quantizer *q, matrix_use weights)
{
    value_notes *notes = weights.is_table ? &q->by_row : &q->by_column;
    const stored_codes *known = notes_get(notes, weights.matrix);
    if (known)
        return *known;
    const char *name = weights.matrix->name;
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

/* The float32 constant that a node multiplies by, picks rows from or convolves with. */
static const value *weights_of(const node *n)
{
    const value *v = product_weights(n);
    if (node_is(n, "Gather") && node_int(n, "axis", 0) == 0)
        v = node_input(n, 0);
    else if (node_is(n, "Conv"))
        v = node_input(n, 1);
    return v && v->constant && v->type == DTYPE_FLOAT32 && v->shape.rank >= 2 ? v : NULL;
}

static const char *reason_to_keep(const quantize_plan *plan, const node *n, const value *weights)
{
    if (list_matches(plan->excluded, n->module))
        return "excluded";
    if (plan->op_types.count > 0 && !list_has(plan->op_types, n->op))
        return "its operator was not chosen";
    if (weights->shape.rank != 2)
        return "not a matrix";
    if (weights->constant->rows < NARROWEST || weights->constant->columns < NARROWEST)
        return "too narrow to gain anything";
    return NULL;
}

static void keep(builder *b, quantizer *q, kept_weight entry)
{
    for (size_t i = 0; i < q->kept->count; i++) {
        if (text_equal(q->kept->items[i].module, entry.module))
            return;
    }
    if (!array_push(b->model->memory, q->kept, entry))
        no_memory(b->err);
}

static void rewrite(builder *b, node *n, void *state)
{
    quantizer *q = state;
    const value *weights = weights_of(n);
    if (!weights)
        return;
    const char *reason = reason_to_keep(q->plan, n, weights);
    if (reason) {
        keep(b, q, (kept_weight){n->module, reason});
    } else if (node_is(n, "Gather")) {
        pass_replace(b, n->outputs[0], q->format->look_up(b, q, weights, node_input(n, 1)));
    } else {
        matrix_use used = {weights, .is_table = weights != node_input(n, 1)};
        pass_replace(b, n->outputs[0], q->format->multiply(b, q, node_input(n, 0), used));
    }
}

bool precision_apply(const precision *p, model *m, const quantize_plan *plan, kept_list *kept,
                     error *err)
{
    static const pass quantize = {.name = "quantize", .rewrite = rewrite};
    quantizer q = {.format = p->format, .plan = plan, .kept = kept};
    return !p->format || pass_run_with(&quantize, m, &q, err);
}
