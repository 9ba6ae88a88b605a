/* The walk over a model, and what becomes of the shapes that its file declares. */
#include "ops/infer.h"

#include <stdio.h>

#include "base/text.h"
#include "ops/control.h"

static void infer_declared_graph(walk *w, graph *g);

void name_unknowns(symbols *s, shape *dims)
{
    for (int i = 0; i < dims->rank; i++) {
        if (!dim_is_certain(dims->dims[i]))
            dims->dims[i] = symbols_fresh(s, NULL);
    }
}

static bool has_free_axis(const value *v)
{
    bool found = v && v->shape.rank == RANK_UNKNOWN;
    for (int i = 0; v && i < v->shape.rank; i++)
        found |= !v->shape.dims[i].known;
    return found;
}

/* For an operator without a rule. Its outputs keep their ranks but not their symbols, which nothing
 * confirms. Numbers alone, after inputs that vary, date from before an axis was made free. */
static void keep_declared(const node *n)
{
    bool inputs_vary = false;
    for (size_t i = 0; i < n->input_count; i++)
        inputs_vary |= has_free_axis(node_input(n, i));
    for (size_t i = 0; i < n->output_count; i++) {
        value *v = n->outputs[i];
        bool is_stale = inputs_vary && !has_free_axis(v);
        for (int k = 0; v && k < v->shape.rank; k++) {
            if (is_stale || !v->shape.dims[k].known)
                v->shape.dims[k] = DIM_UNKNOWN;
        }
    }
}

static void forget_shapes(const node *n)
{
    for (size_t i = 0; i < n->output_count; i++) {
        if (n->outputs[i])
            n->outputs[i]->shape = SHAPE_UNKNOWN;
    }
}

static void infer_outputs(walk *w, node *n, const value *earlier)
{
    inference r = {n, &w->symbols, n->graph->model->opset};
    bool known = operator_is_known(n);
    if (known) {
        forget_shapes(n);
        if (!operator_apply(&r))
            forget_shapes(n);
    } else if (!infer_control(w, n)) {
        keep_declared(n);
        for (size_t i = 0; i < n->attribute_count; i++) {
            if (n->attributes[i].kind == ATTRIBUTE_GRAPH)
                infer_declared_graph(w, n->attributes[i].graph);
        }
    }
    for (size_t i = 0; i < n->output_count; i++) {
        if (n->outputs[i])
            name_unknowns(&w->symbols, &n->outputs[i]->shape);
    }
    if (known)
        contents_infer(&r, earlier);
}

void infer_nodes(walk *w, graph *g)
{
    for (node *n = g->first; n && !w->symbols.failed; n = n->next) {
        value earlier = n->output_count > 0 && n->outputs[0] ? *n->outputs[0] : (value){0};
        for (size_t i = 0; i < n->output_count; i++) {
            if (n->outputs[i])
                n->outputs[i]->contents = NULL;
        }
        infer_outputs(w, n, &earlier);
    }
}

/* Exporters write these for "any size", on axes that have nothing to do with each other. */
static bool is_placeholder(const char *name)
{
    char lower[sizeof "unknown" + 1] = {0};
    bool has_letter = false;
    for (size_t i = 0; name[i]; i++) {
        unsigned char c = (unsigned char)name[i] | ('a' - 'A');
        has_letter |= (c >= 'a' && c <= 'z') || c >= 0x80;
        if (i + 1 < sizeof lower)
            lower[i] = (char)c;
    }
    return !has_letter ||
           text_in(lower, TEXTS("none", "null", "unk", "unknown", "dyn", "dynamic", "any"));
}

/* Gives the shape as the file declares it, and keeps its names from being invented again. */
static shape declared_shape(symbols *s, const value *v)
{
    shape declared = v->shape;
    for (int i = 0; i < declared.rank; i++) {
        dim *d = &declared.dims[i];
        if (d->invented)
            *d = DIM_UNKNOWN;
        else if (d->symbol)
            symbols_find(s, dim_symbol(d->symbol));
    }
    return declared;
}

/* While the graph is inferred, each free axis of an input has a symbol that can be relied on. */
static void enter_input(symbols *s, value *v, shape *declared)
{
    v->shape = *declared;
    for (int i = 0; i < declared->rank; i++) {
        dim *d = &declared->dims[i];
        d->unproven = d->symbol && (v->graph->parent || is_placeholder(d->symbol));
        v->shape.dims[i] = *d;
        if (dim_is_certain(*d))
            continue;
        char name[80];
        snprintf(name, sizeof name, "%s_axis_%d", v->name ? v->name : "input", i);
        v->shape.dims[i] = symbols_fresh(s, name);
    }
}

static dim output_dim(symbols *s, dim declared, dim inferred)
{
    if (declared.symbol) {
        declared.unproven = !text_equal(declared.symbol, inferred.symbol);
        return declared;
    }
    /* A number is stale where the axis follows those of the inputs. */
    if (declared.known && !symbols_is_plain(s, inferred))
        return declared;
    return inferred.invented ? DIM_UNKNOWN : inferred;
}

static bool contradicts(const shape *declared, const shape *found)
{
    bool differ = declared->rank != RANK_UNKNOWN && declared->rank != found->rank;
    for (int i = 0; !differ && i < declared->rank; i++)
        differ = declared->dims[i].known && !dim_same(declared->dims[i], found->dims[i]);
    return differ;
}

static void leave_output(symbols *s, value *v, const shape *declared)
{
    shape inferred = v->shape.rank != RANK_UNKNOWN ? v->shape : shape_of_rank(declared->rank);
    v->shape = inferred;
    for (int i = 0; i < inferred.rank; i++) {
        dim stated = declared->rank == inferred.rank ? declared->dims[i] : DIM_UNKNOWN;
        v->shape.dims[i] = output_dim(s, stated, inferred.dims[i]);
    }
    if (has_free_axis(v))
        v->contents = NULL;
    /* Without its declaration, the output is written as it is now. */
    model *m = v->graph->model;
    if (!v->graph->parent && v->name && contradicts(declared, &v->shape) &&
        map_get(&m->declared_outputs, v->name))
        s->failed |= !map_put(m->memory, &m->declared_outputs, v->name, NULL);
}

/* The main graph, or one whose operator is unknown: its inputs and outputs are as declared. */
static void infer_declared_graph(walk *w, graph *g)
{
    symbols *s = &w->symbols;
    arena scratch = {0};
    shape *inputs = arena_new(&scratch, shape, g->inputs.count + g->outputs.count);
    if (!inputs) {
        s->failed = true;
        return;
    }
    shape *outputs = inputs + g->inputs.count;
    for (size_t i = 0; i < g->inputs.count; i++)
        inputs[i] = declared_shape(s, g->inputs.items[i]);
    for (size_t i = 0; i < g->outputs.count; i++)
        outputs[i] = declared_shape(s, g->outputs.items[i]->value);
    for (size_t i = 0; i < g->inputs.count; i++)
        enter_input(s, g->inputs.items[i], &inputs[i]);
    infer_nodes(w, g);
    for (size_t i = 0; i < g->outputs.count; i++) {
        value *v = g->outputs.items[i]->value;
        if (v->producer && v->graph == g)
            leave_output(s, v, &outputs[i]);
    }
    for (size_t i = 0; i < g->inputs.count; i++)
        g->inputs.items[i]->shape = inputs[i];
    arena_free(&scratch);
}

bool model_infer(model *m, error *err)
{
    walk w = {.symbols = symbols_for(m, m->memory)};
    infer_declared_graph(&w, m->graph);
    symbols_free(&w.symbols);
    return !w.symbols.failed || fail_memory(err);
}
