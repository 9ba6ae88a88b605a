/* Each node that can run in float16 gets float16 inputs, and a Cast back to float32 behind it.
 * Where its readers are converted too, that Cast dies. */
#include "precision/half.h"

#include "base/list.h"
#include "base/text.h"
#include "tensor/half.h"

static value *narrowed_constant(builder *b, const value *v)
{
    arena *memory = b->model->memory;
    const tensor *t = tensor_to_half(memory, v->constant, b->err);
    return build_constant(b, build_text(b, "%s.fp16", v->name ? v->name : "constant"), t);
}

static value *in_half(builder *b, halving *h, value *v)
{
    value *known = half_note_of(b, h, v)->half;
    if (known && graph_sees(b->graph, known))
        return known;
    /* A Cast is retargeted, not followed by another. */
    value *source = node_is(v->producer, "Cast") ? node_input(v->producer, 0) : NULL;
    if (!source || source->type == DTYPE_STRING || source->type == DTYPE_UNKNOWN)
        source = v;
    value *made = source;
    if (v->constant)
        made = narrowed_constant(b, v);
    else if (source->type != DTYPE_FLOAT16)
        made = op_cast(b, source, DTYPE_FLOAT16);
    half_note_of(b, h, v)->half = made;
    return made;
}

/* Turns `v` into float16, and gives its readers a Cast at the cursor. */
static void narrow_in_place(builder *b, halving *h, value *v)
{
    v->type = DTYPE_FLOAT16;
    value *widened = op_cast(b, v, DTYPE_FLOAT32);
    if (failed(b->err))
        return;
    widened->shape = v->shape;
    widened->statistics = v->statistics;
    value_replace(v, widened);
    node_set_input(widened->producer, 0, v);
    half_note note = *half_note_of(b, h, v);
    note.is_data = true;
    *half_note_of(b, h, widened) = note;
}

static void convert_node(builder *b, halving *h, node *n)
{
    size_t count = node_is(n, "Resize") ? 1 : n->input_count; /* its scales are always float32 */
    for (size_t i = 0; i < count; i++) {
        value *v = node_input(n, i);
        if (v && v->type == DTYPE_FLOAT32)
            node_set_input(n, i, in_half(b, h, v));
    }
    b->before = n->next;
    for (size_t i = 0; i < n->output_count; i++) {
        if (n->outputs[i] && n->outputs[i]->type == DTYPE_FLOAT32)
            narrow_in_place(b, h, n->outputs[i]);
    }
    b->before = n;
}

/* A node that stays in float32 still has its weights stored small. Runtimes fold the Cast. */
static void narrow_weights(builder *b, halving *h, node *n)
{
    for (size_t i = 0; i < n->input_count; i++) {
        value *v = node_input(n, i);
        if (!is_weight_matrix(v) || half_unfit(b, h, v))
            continue;
        value *widened = half_note_of(b, h, v)->widened;
        if (!widened || !graph_sees(b->graph, widened))
            widened = op_cast(b, in_half(b, h, v), DTYPE_FLOAT32);
        half_note_of(b, h, v)->widened = widened;
        node_set_input(n, i, widened);
    }
}

typedef struct node_values {
    bool typed, fit, has_floats, has_weights;
} node_values;

static node_values survey(builder *b, halving *h, const node *n)
{
    node_values found = {.typed = true, .fit = true};
    for (size_t i = 0; i < n->input_count + n->output_count; i++) {
        const value *v = i < n->input_count ? node_input(n, i) : n->outputs[i - n->input_count];
        if (!v)
            continue;
        found.typed &= v->type != DTYPE_UNKNOWN && !v->is_sparse;
        found.fit &= !half_unfit(b, h, v);
        found.has_floats |= v->type == DTYPE_FLOAT32 && i < n->input_count;
        found.has_weights |= is_weight_matrix(v);
    }
    return found;
}

static void rewrite(builder *b, node *n, void *state)
{
    halving *h = state;
    node_values values = survey(b, h, n);
    if (!values.has_floats)
        return;
    if (node_is(n, "Cast") && node_int(n, "to", 0) == DTYPE_FLOAT16 && n->outputs[0]) {
        pass_replace(b, n->outputs[0], in_half(b, h, node_input(n, 0)));
    } else if (list_matches(h->plan->excluded, n->module)) {
        if (values.has_weights)
            kept_add(b->model->memory, h->kept, n->module, "excluded", b->err);
    } else if (values.typed && values.fit && half_suits(b, h, n)) {
        convert_node(b, h, n);
    } else {
        if (!values.fit)
            kept_add(b->model->memory, h->kept, n->module, "float16 may not hold its values",
                     b->err);
        if (!n->domain[0] || text_equal(n->domain, CONTRIB_DOMAIN))
            narrow_weights(b, h, n);
    }
}

static void narrow_outputs(builder *b, graph *g)
{
    size_t count = g->outputs.count;
    value **results = arena_new(b->model->memory, value *, count);
    if (!results) {
        no_memory(b->err);
        return;
    }
    for (size_t i = 0; i < count; i++)
        results[i] = g->outputs.items[i]->value;
    graph_clear_outputs(g);
    for (size_t i = 0; i < count && !failed(b->err); i++) {
        value *v = results[i];
        if (v->type == DTYPE_FLOAT32 && (v->producer || v->constant)) {
            value *half = op_cast(b, v, DTYPE_FLOAT16);
            half->shape = v->shape;
            half->name = v->name;
            v->name = NULL;
            for (size_t k = i; k < count; k++)
                results[k] = results[k] == v ? half : results[k];
        }
        if (!failed(b->err) && !graph_add_output(g, results[i]))
            no_memory(b->err);
    }
}

/* An input that is also an output keeps both roles. */
static void narrow_input(builder *b, value *v)
{
    v->type = DTYPE_FLOAT16;
    value *widened = op_cast(b, v, DTYPE_FLOAT32);
    if (failed(b->err))
        return;
    widened->statistics = v->statistics;
    for (use *u = v->uses, *next = NULL; u; u = next) {
        next = u->next;
        if (u->node && u->node != widened->producer)
            node_set_input(u->node, (size_t)(u - u->node->inputs), widened);
    }
}

/* Only adds Casts, which the conversion then takes in. */
static bool narrow_edges(model *m, error *err)
{
    builder b;
    builder_start(&b, m, err);
    narrow_outputs(&b, m->graph);
    b.before = m->graph->first;
    for (size_t i = 0; i < m->graph->inputs.count; i++) {
        if (m->graph->inputs.items[i]->type == DTYPE_FLOAT32)
            narrow_input(&b, m->graph->inputs.items[i]);
    }
    return !failed(err);
}

bool model_to_half(model *m, const quantize_plan *plan, kept_list *kept, error *err)
{
    static const pass to_half = {.name = "to-half", .rewrite = rewrite, .nested = true};
    halving h = {.plan = plan, .kept = kept};
    return (!plan->half_edges || narrow_edges(m, err)) && half_study(m, &h, err) &&
           pass_run_with(&to_half, m, &h, err);
}
