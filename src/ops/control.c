#include "ops/control.h"

/* A loop's body is inferred a few times over, so nested loops multiply the work. Deeper ones than
 * this assume nothing about what they carry, and need one round. */
enum { DEEPEST_SOLVED_LOOP = 3 };

static graph *subgraph(const node *n, const char *name)
{
    const attribute *found = node_attribute(n, name, ATTRIBUTE_GRAPH);
    return found ? found->graph : NULL;
}

static value *result_of(const graph *g, size_t index)
{
    return g->outputs.items[index]->value;
}

/* What holds for both. */
static shape shape_either(const shape *a, const shape *b)
{
    shape both = a->rank == b->rank ? *a : SHAPE_UNKNOWN;
    for (int i = 0; i < both.rank; i++) {
        if (!dim_same(a->dims[i], b->dims[i]))
            both.dims[i] = DIM_UNKNOWN;
    }
    return both;
}

static bool infer_if(walk *w, const inference *r)
{
    graph *yes = subgraph(r->node, "then_branch");
    graph *no = subgraph(r->node, "else_branch");
    size_t count = r->node->output_count;
    if (!yes || !no || yes->outputs.count != count || no->outputs.count != count ||
        yes->inputs.count + no->inputs.count > 0)
        return false;
    infer_nodes(w, yes);
    infer_nodes(w, no);
    dim condition = input_scalar(r, 0);
    for (size_t i = 0; i < count; i++) {
        const value *a = result_of(dim_is(condition, 0) ? no : yes, i);
        const value *b = condition.known ? a : result_of(no, i);
        set_type(r, i, a->type != DTYPE_UNKNOWN ? a->type : b->type);
        set_shape(r, i, shape_either(&a->shape, &b->shape));
    }
    return true;
}

static void pass_in(walk *w, value *inner, dtype type, shape dims)
{
    if (type != DTYPE_UNKNOWN)
        inner->type = type;
    inner->shape = dims;
    name_unknowns(&w->symbols, &inner->shape);
}

/* A Loop's inputs and its body's start with a count and a condition, the body's outputs with a
 * condition. */
enum { FIRST_CARRIED = 2 };

/* Drops what one run of the body does not keep true, and says whether there was any such. With
 * `wholly`, a shape that changes is given up, so that the search ends. */
static bool widen(const graph *body, shape *assumed, size_t carried, bool wholly)
{
    bool changed = false;
    for (size_t i = 0; i < carried; i++) {
        shape both = shape_either(&assumed[i], &result_of(body, 1 + i)->shape);
        bool differs = both.rank != assumed[i].rank;
        for (int k = 0; k < both.rank; k++)
            differs |= dim_is_certain(both.dims[k]) != dim_is_certain(assumed[i].dims[k]);
        if (differs)
            assumed[i] = both;
        changed |= differs;
    }
    for (size_t i = 0; changed && wholly && i < carried; i++)
        assumed[i] = SHAPE_UNKNOWN;
    return changed;
}

/* Assumes that the carried values keep their shapes, and retreats until the body agrees. */
static void solve_loop(walk *w, const inference *r, graph *body, shape *assumed, size_t carried)
{
    enum { PATIENCE = 3 };
    bool solves = ++w->loop_depth <= DEEPEST_SOLVED_LOOP;
    for (size_t i = 0; i < carried; i++)
        assumed[i] = solves ? *input_shape(r, FIRST_CARRIED + i) : SHAPE_UNKNOWN;
    int round = 0;
    do {
        for (size_t i = 0; i < carried; i++)
            pass_in(w, body->inputs.items[FIRST_CARRIED + i], input_type(r, FIRST_CARRIED + i),
                    assumed[i]);
        infer_nodes(w, body);
    } while (widen(body, assumed, carried, ++round >= PATIENCE));
    w->loop_depth--;
}

/* Only numbers, which hold in every iteration. */
static shape without_symbols(shape dims)
{
    for (int i = 0; i < dims.rank; i++) {
        if (!dims.dims[i].known)
            dims.dims[i] = DIM_UNKNOWN;
    }
    return dims;
}

/* Room for `count` shapes and, after those, the declared ones of the body's outputs. */
static shape *save_results(walk *w, arena *scratch, const graph *body, size_t count)
{
    shape *shapes = arena_new(scratch, shape, count + body->outputs.count);
    w->symbols.failed |= !shapes;
    for (size_t i = 0; shapes && i < body->outputs.count; i++)
        shapes[count + i] = without_symbols(result_of(body, i)->shape);
    return shapes;
}

/* ONNX Runtime needs the rank of what a body yields for stacking, so a declared one stays. */
static void keep_ranks(const graph *body, const shape *declared, size_t first)
{
    for (size_t i = first; i < body->outputs.count; i++) {
        value *v = result_of(body, i);
        if (v->shape.rank == RANK_UNKNOWN && v->producer && v->graph == body)
            v->shape = declared[i];
    }
}

static bool infer_loop(walk *w, const inference *r)
{
    const node *n = r->node;
    graph *body = subgraph(n, "body");
    if (!body || n->input_count < FIRST_CARRIED || body->inputs.count != n->input_count ||
        body->outputs.count != n->output_count + 1 ||
        n->output_count + FIRST_CARRIED < n->input_count)
        return false;
    size_t carried = n->input_count - FIRST_CARRIED;
    arena scratch = {0};
    shape *assumed = save_results(w, &scratch, body, carried);
    if (!assumed)
        return true;
    /* ONNX Runtime gives these two the rank that they declare. */
    for (size_t i = 0; i < FIRST_CARRIED; i++) {
        value *v = body->inputs.items[i];
        pass_in(w, v, i == 0 ? DTYPE_INT64 : DTYPE_BOOL, without_symbols(v->shape));
    }
    solve_loop(w, r, body, assumed, carried);
    shape iterations = {1, {symbols_fresh(r->symbols, NULL)}};
    for (size_t i = 0; i < n->output_count; i++) {
        const value *result = result_of(body, 1 + i);
        /* After no iteration, ONNX Runtime makes each symbolic axis of a stacked output 0. */
        shape each = without_symbols(result->shape);
        shape stacked = iterations;
        shape_append_axes(&stacked, &each, 0, MAX_RANK);
        set_type(r, i, result->type);
        set_shape(r, i, i < carried ? assumed[i] : stacked);
    }
    keep_ranks(body, assumed + carried, 1 + carried);
    arena_free(&scratch);
    return true;
}

static int64_t scan_axis(const node *n, const char *name, size_t index)
{
    const attribute *axes = node_attribute(n, name, ATTRIBUTE_INTS);
    return axes && index < axes->integers.count ? axes->integers.items[index] : 0;
}

/* Gives the number of steps. */
static dim enter_scan(walk *w, const inference *r, const graph *body, size_t states)
{
    dim steps = DIM_UNKNOWN;
    for (size_t i = 0; i < body->inputs.count; i++) {
        const shape *outer = input_shape(r, i);
        value *inner = body->inputs.items[i];
        shape part = i < states ? *outer : SHAPE_UNKNOWN;
        int axis = 0;
        if (i >= states &&
            axis_resolve(scan_axis(r->node, "scan_input_axes", i - states), outer->rank, &axis)) {
            part = (shape){0};
            shape_append_axes(&part, outer, 0, axis);
            shape_append_axes(&part, outer, axis + 1, MAX_RANK);
            steps = dim_merge(steps, outer->dims[axis]);
        }
        pass_in(w, inner, input_type(r, i),
                part.rank != RANK_UNKNOWN ? part : without_symbols(inner->shape));
    }
    return steps;
}

static shape stack_along(const shape *each, int64_t along, dim steps)
{
    int axis = 0;
    if (!axis_resolve(along, each->rank + 1, &axis))
        return SHAPE_UNKNOWN;
    shape stacked = {0};
    shape_append_axes(&stacked, each, 0, axis);
    shape_append(&stacked, steps);
    shape_append_axes(&stacked, each, axis, MAX_RANK);
    return stacked;
}

/* A Scan's shapes may not change between steps. That of opset 8 has other inputs. */
static bool infer_scan(walk *w, const inference *r)
{
    const node *n = r->node;
    graph *body = subgraph(n, "body");
    size_t scanned = (size_t)node_int(n, "num_scan_inputs", 0);
    if (!body || r->opset < 9 || scanned > n->input_count || body->inputs.count != n->input_count ||
        body->outputs.count != n->output_count)
        return false;
    size_t states = n->input_count - scanned;
    arena scratch = {0};
    const shape *declared = save_results(w, &scratch, body, 0);
    if (!declared)
        return true;
    dim steps = enter_scan(w, r, body, states);
    infer_nodes(w, body);
    for (size_t i = 0; i < n->output_count; i++) {
        const value *result = result_of(body, i);
        set_type(r, i, result->type);
        if (i < states)
            set_shape(r, i, *input_shape(r, i));
        else
            set_shape(
                r, i,
                stack_along(&result->shape, scan_axis(n, "scan_output_axes", i - states), steps));
    }
    keep_ranks(body, declared, 0);
    arena_free(&scratch);
    return true;
}

bool infer_control(walk *w, node *n)
{
    inference r = {n, &w->symbols, n->graph->model->opset};
    if (node_is(n, "If"))
        return infer_if(w, &r);
    if (node_is(n, "Loop"))
        return infer_loop(w, &r);
    return node_is(n, "Scan") && infer_scan(w, &r);
}
