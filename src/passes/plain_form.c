#include "passes/plain_form.h"

#include "ops/infer.h"
#include "passes/optimize.h"
#include "passes/plain_rules.h"

static bool has_one_result(const node *n)
{
    return n->output_count == 1 && n->outputs[0] && n->outputs[0]->uses && node_input(n, 0);
}

/* Passes that change a value's rank can only keep an axis that is counted from the end. */
static void count_axis_from_end(builder *b, node *n)
{
    int last = node_input(n, 0)->shape.rank - 1;
    if ((node_is(n, "Softmax") || node_is(n, "LayerNormalization")) && last >= 0 &&
        node_int(n, "axis", -1) == last && !node_set_attribute(n, INT_ATTRIBUTE("axis", -1)))
        no_memory(b->err);
}

/* TorchScript writes bias + product, and ONNX Runtime fuses more with the bias second. */
static void put_constant_second(node *n)
{
    value *first = node_input(n, 0);
    value *second = node_input(n, 1);
    if (node_is(n, "Add") && first->constant && second && !second->constant) {
        node_set_input(n, 0, second);
        node_set_input(n, 1, first);
    }
}

static void rewrite_layout(builder *b, node *n, void *state)
{
    (void)state;
    if (!has_one_result(n) || plain_expand(b, n) || plain_reshape(b, n) || plain_product(b, n))
        return;
    count_axis_from_end(b, n);
    put_constant_second(n);
}

static void rewrite_mask(builder *b, node *n, void *state)
{
    (void)state;
    if (has_one_result(n) && !plain_fill(b, n))
        plain_nan_guard(b, n);
}

static void rewrite_attention(builder *b, node *n, void *state)
{
    (void)state;
    if (has_one_result(n) && !plain_scores(b, n))
        plain_first_token(b, n);
}

static const pass pass_layouts = {.name = "plain-layouts", .rewrite = rewrite_layout};
static const pass pass_masks = {.name = "plain-masks", .rewrite = rewrite_mask};
static const pass pass_attention = {.name = "plain-attention", .rewrite = rewrite_attention};

/* Then the weights decide how large scores get: no caller can pass in a NaN or an infinity. */
static bool takes_only_tokens(const graph *g)
{
    for (size_t i = 0; i < g->inputs.count; i++) {
        if (!holds_integers(g->inputs.items[i]))
            return false;
    }
    return true;
}

bool model_make_plain(model *m, error *err)
{
    /* Simplifying leaves one mask for all layers. It would also join the keys' Transposes again. */
    return pass_run(&pass_layouts, m, err) &&
           (!takes_only_tokens(m->graph) || pass_run(&pass_masks, m, err)) &&
           model_simplify(m, err) && pass_run(&pass_attention, m, err) && model_infer(m, err);
}
