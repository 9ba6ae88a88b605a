#include "passes/optimize.h"

#include "ops/infer.h"
#include "ops/operators.h"
#include "passes/simplify.h"

typedef struct sweep {
    constant_pool constants;
    fold_costs costs;
    sweep_index index;
} sweep;

static int count_numbers(const value *v)
{
    int numbers = 0;
    for (int i = 0; i < known_contents(v); i++)
        numbers += v->contents[i].known;
    return numbers;
}

/* A node's inputs may have become constants since the model was inferred. That gives more numbers;
 * symbols are best left as model_infer, which sees the whole model, chose them. */
static void infer_again(node *n)
{
    value *v = n->output_count == 1 ? n->outputs[0] : NULL;
    if (!v)
        return;
    value before = *v;
    v->shape = SHAPE_UNKNOWN;
    v->contents = NULL;
    error contradiction = {0};
    bool fits = operator_infer(n, &contradiction);
    value after = *v;
    *v = before;
    if (!fits || after.shape.rank == RANK_UNKNOWN)
        return;
    if (v->type == DTYPE_UNKNOWN)
        v->type = after.type;
    if (v->shape.rank == RANK_UNKNOWN)
        v->shape = after.shape;
    for (int i = 0; v->shape.rank == after.shape.rank && i < v->shape.rank; i++) {
        if (after.shape.dims[i].known)
            v->shape.dims[i] = after.shape.dims[i];
    }
    if (count_numbers(&after) > count_numbers(&before))
        v->contents = after.contents;
}

/* An output needs a node of its own in its graph. */
static bool only_names_output(const node *n)
{
    const value *x = node_input(n, 0);
    return node_is(n, "Identity") && x && value_is_output(n->outputs[0]) &&
           (!x->producer || x->graph != n->graph || value_is_output(x));
}

static bool is_read(const node *n)
{
    for (size_t i = 0; i < n->output_count; i++) {
        if (n->outputs[i] && n->outputs[i]->uses)
            return true;
    }
    return false;
}

static void simplify(builder *b, node *n, void *state)
{
    sweep *s = state;
    if (n->domain[0] || !is_read(n))
        return;
    for (size_t i = 0; i < n->input_count; i++)
        pool_add(b, &s->constants, node_input(n, i));
    infer_again(n);
    if (inline_if(b, n))
        return;
    /* Before opset 7, broadcasting and Dropout had other rules. */
    bool is_plain = n->outputs[0] && node_input(n, 0) && b->model->opset >= 7;
    if (is_plain && only_names_output(n))
        return;
    if (is_plain) {
        settle_reshape_target(b, n);
        shorten_chain(b, n);
        for (size_t i = 0; i < n->input_count; i++)
            pool_add(b, &s->constants, node_input(n, i));
    }
    if (!is_plain || !(remove_identity(b, n) || fold_constants(b, n, &s->costs) || fold_cut(b, n) ||
                       merge_shape_values(b, n, &s->index)))
        merge_duplicate(b, n, &s->index);
}

static void fuse(builder *b, node *n, void *state)
{
    (void)state;
    if (n->output_count > 0 && n->outputs[0] && !fuse_batch_norm(b, n) && !fuse_layer_norm(b, n))
        fuse_gelu(b, n);
}

static const pass pass_simplify = {.name = "simplify", .rewrite = simplify, .nested = true};
static const pass pass_fuse = {.name = "fuse", .rewrite = fuse, .nested = true};

static bool run_sweep(model *m, sweep *s, error *err)
{
    arena scratch = {0};
    builder b;
    builder_start(&b, m, err);
    s->index = (sweep_index){.scratch = &scratch};
    if (model_infer(m, err))
        index_dimensions(&b, &s->index);
    bool ok = !failed(err) && pass_run_with(&pass_simplify, m, s, err);
    buffer_free(&s->index.key);
    arena_free(&scratch);
    return ok;
}

typedef struct pooling {
    builder builder;
    constant_pool *pool;
} pooling;

static bool pool_graph(graph *g, void *context)
{
    pooling *p = context;
    for (size_t i = 0; i < g->constants.count; i++)
        pool_add(&p->builder, p->pool, g->constants.items[i]);
    return !failed(p->builder.err);
}

static bool run_passes(model *m, arena *scratch, bool fuses, error *err)
{
    sweep s = {.constants.scratch = scratch};
    pooling first = {.pool = &s.constants};
    builder_start(&first.builder, m, err);
    /* Folding asks who else reads a weight, so dead readers and copies go first. The second sweep
     * sees what the first left unshared, and the nodes that it added or brought out of an If. */
    return pass_run(&pass_remove_dead, m, err) && graph_visit(m->graph, pool_graph, &first) &&
           run_sweep(m, &s, err) && (!fuses || pass_run(&pass_fuse, m, err)) &&
           run_sweep(m, &s, err) && (!fuses || tie_transposed_copies(m, err));
}

static bool clean_up(model *m, bool fuses, error *err)
{
    const graph *g = m->graph;
    arena scratch = {0};
    /* An output's declared shape may be wrong, so no rewrite gets to see it. */
    shape *declared = arena_new(&scratch, shape, g->outputs.count);
    if (!declared)
        return fail_memory(err);
    for (size_t i = 0; i < g->outputs.count; i++)
        declared[i] = g->outputs.items[i]->value->shape;
    for (size_t i = 0; i < g->outputs.count; i++) {
        if (g->outputs.items[i]->value->producer)
            g->outputs.items[i]->value->shape = SHAPE_UNKNOWN;
    }
    bool ok = run_passes(m, &scratch, fuses, err);
    for (size_t i = 0; i < g->outputs.count; i++)
        g->outputs.items[i]->value->shape = declared[i];
    arena_free(&scratch);
    return ok && model_infer(m, err);
}

bool model_optimize(model *m, error *err)
{
    return clean_up(m, true, err);
}

bool model_simplify(model *m, error *err)
{
    return clean_up(m, false, err);
}
