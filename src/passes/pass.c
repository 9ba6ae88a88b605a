#include "passes/pass.h"

#include <string.h>

#include "base/progress.h"
#include "ir/model.h"

/* A removed node has no graph. */
static void remove_if_dead(node *n)
{
    if (!n || !n->graph)
        return;
    for (size_t i = 0; i < n->output_count; i++) {
        if (n->outputs[i] && n->outputs[i]->uses)
            return;
    }
    node_remove(n);
    n->graph = NULL;
}

static bool can_become_output(const value *v, const graph *g)
{
    return v->producer && v->graph == g && !value_is_output(v);
}

void pass_replace(builder *b, value *old, value *replacement)
{
    bool is_output = value_is_output(old);
    if (is_output && old != replacement && !can_become_output(replacement, old->graph))
        replacement = build_op(b, "Identity", VALUES(replacement), NO_ATTRIBUTES);
    if (failed(b->err))
        return;
    bool knows_less = replacement->producer && replacement->shape.rank == RANK_UNKNOWN;
    if ((is_output || knows_less) && old->shape.rank != RANK_UNKNOWN)
        replacement->shape = old->shape;
    if (replacement->type == DTYPE_UNKNOWN)
        replacement->type = old->type;
    if (!replacement->statistics)
        replacement->statistics = old->statistics;
    if (is_output)
        replacement->other_type = old->other_type;
    value_replace(old, replacement);
    /* The node at the cursor must stay until its rewrite is over. */
    if (old->producer != b->before)
        remove_if_dead(old->producer);
}

typedef struct running {
    const pass *pass;
    builder builder;
    void *state;
} running;

static bool rewrite_graph(graph *g, running *run);

static void rewrite_node(node *n, running *run)
{
    for (size_t i = 0; run->pass->nested && i < n->attribute_count; i++) {
        if (n->attributes[i].kind == ATTRIBUTE_GRAPH && !rewrite_graph(n->attributes[i].graph, run))
            return;
    }
    builder *b = &run->builder;
    b->graph = n->graph;
    b->before = n;
    b->module = n->module;
    run->pass->rewrite(b, n, run->state);
    remove_if_dead(n);
}

static bool rewrite_graph(graph *g, running *run)
{
    error *err = run->builder.err;
    arena scratch = {0};
    ARRAY(node *) nodes = {0};
    for (node *n = g->first; n; n = n->next) {
        if (!array_push(&scratch, &nodes, n))
            no_memory(err);
    }
    for (size_t i = 0; i < nodes.count && !failed(err) && progress_check(err); i++) {
        node *n = nodes.items[run->pass->backwards ? nodes.count - 1 - i : i];
        if (n->graph)
            rewrite_node(n, run);
    }
    arena_free(&scratch);
    for (node *n = g->last, *previous = NULL; n; n = previous) {
        previous = n->previous;
        remove_if_dead(n);
    }
    return !failed(err);
}

bool pass_run(const pass *p, model *m, error *err)
{
    void *state = arena_alloc(m->memory, 1, p->state_size);
    return state ? pass_run_with(p, m, state, err) : fail_memory(err);
}

bool pass_run_with(const pass *p, model *m, void *state, error *err)
{
    running run = {.pass = p, .state = state};
    builder_start(&run.builder, m, err);
    /* Verifying takes microseconds, so every build does it. */
    return rewrite_graph(m->graph, &run) && model_verify(m, err);
}

static void keep_node(builder *b, node *n, void *state)
{
    (void)b, (void)n, (void)state;
}

const pass pass_remove_dead = {.name = "remove-dead", .rewrite = keep_node, .nested = true};

void *notes_get(const value_notes *notes, const value *v)
{
    return v->id < notes->capacity ? notes->items[v->id] : NULL;
}

void *notes_put(builder *b, value_notes *notes, const value *v, void *note, size_t size)
{
    arena *memory = b->model->memory;
    if (v->id >= notes->capacity) {
        value_notes larger = {.capacity = 2 * v->graph->model->value_count};
        larger.items = arena_new(memory, void *, larger.capacity);
        if (larger.items && notes->capacity > 0)
            memcpy(larger.items, notes->items, notes->capacity * sizeof(void *));
        if (larger.items)
            *notes = larger;
    }
    void *copy = v->id < notes->capacity ? arena_copy(memory, note, size) : NULL;
    if (!copy || failed(b->err)) {
        no_memory(b->err);
        return note;
    }
    notes->items[v->id] = copy;
    return copy;
}

value *transposed_matrix(const value *v)
{
    const node *n = v ? v->producer : NULL;
    value *matrix = node_is(n, "Transpose") ? node_input(n, 0) : NULL;
    if (!matrix || matrix->shape.rank != 2)
        return NULL;
    const attribute *order = node_attribute(n, "perm", ATTRIBUTE_INTS);
    return !order || (order->integers.count == 2 && order->integers.items[0] == 1) ? matrix : NULL;
}

bool swaps_heads(const node *n)
{
    const int64_t swap[] = {0, 2, 1, 3};
    const attribute *order =
        node_is(n, "Transpose") ? node_attribute(n, "perm", ATTRIBUTE_INTS) : NULL;
    return order && order->integers.count == 4 &&
           memcmp(order->integers.items, swap, sizeof swap) == 0;
}

weighted_product product_of(const node *n)
{
    bool multiplies = node_is(n, "MatMul") || (node_is(n, "Gemm") && !node_int(n, "transA", 0));
    value *given = multiplies && node_input(n, 0) ? node_input(n, 1) : NULL;
    value *matrix = transposed_matrix(given) ? transposed_matrix(given) : given;
    if (!is_float_constant(matrix) || matrix->shape.rank != 2)
        return (weighted_product){0};
    bool transposed = (matrix != given) != (node_int(n, "transB", 0) != 0);
    return (weighted_product){matrix, transposed, (size_t)matrix->shape.dims[transposed].size};
}

value *product_weights(const node *n)
{
    return node_is(n, "MatMul") ? product_of(n).matrix : NULL;
}

value *notes_value(const builder *b, const value_notes *notes, const value *v)
{
    value *const *known = notes_get(notes, v);
    return known && graph_sees(b->graph, *known) ? *known : NULL;
}

value *notes_put_value(builder *b, value_notes *notes, const value *v, value *made)
{
    notes_put(b, notes, v, &made, sizeof(value *));
    return made;
}
