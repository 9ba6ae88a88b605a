#include "ops/check.h"

#include "base/text.h"
#include "ops/operators.h"

/* The shape rules describe the operators as they have been since this opset. */
enum { OLDEST_INFERRED_OPSET = 7 };

typedef struct checking {
    const char *label;
    string_list *warnings;
    error *err;
} checking;

static const char *name_of(const node *n)
{
    if (n->name)
        return n->name;
    return n->output_count > 0 && n->outputs[0] ? n->outputs[0]->name : "without a name";
}

static bool has_attribute_twice(const node *n, const char **name)
{
    for (size_t i = 0; i < n->attribute_count; i++) {
        *name = n->attributes[i].name;
        for (size_t k = 0; k < i && !n->attributes[i].in_list; k++) {
            if (text_equal(n->attributes[k].name, *name))
                return true;
        }
    }
    return false;
}

static bool check_nodes(graph *g, void *context)
{
    const checking *c = context;
    for (const node *n = g->first; n; n = n->next) {
        const char *attribute_name = NULL;
        if (n->op[0] == '\0')
            return fail(c->err, ERROR_INPUT, "%s: the node %s has no operator", c->label,
                        name_of(n));
        if (model_import(g->model, n->domain) == 0)
            return fail(c->err, ERROR_INPUT, "%s uses %s, but imports no opset of the domain %s",
                        c->label, n->op, n->domain[0] ? n->domain : "ai.onnx");
        if (has_attribute_twice(n, &attribute_name))
            return fail(c->err, ERROR_INPUT, "%s: the node %s has the attribute %s twice", c->label,
                        name_of(n), attribute_name);
    }
    return true;
}

static bool shapes_differ(const shape *a, const shape *b)
{
    if (a->rank == RANK_UNKNOWN || b->rank == RANK_UNKNOWN)
        return false;
    bool differ = a->rank != b->rank;
    for (int i = 0; !differ && i < a->rank; i++)
        differ = a->dims[i].known && b->dims[i].known && a->dims[i].size != b->dims[i].size;
    return differ;
}

static bool warn_of_shape(const checking *c, const value *v, const shape *recorded)
{
    arena *memory = v->graph->model->memory;
    buffer text = {0};
    buffer_printf(&text, "%s: %s is recorded as ", c->label, v->name);
    shape_print(recorded, &text);
    buffer_printf(&text, ", but is ");
    shape_print(&v->shape, &text);
    const char *warning = text.failed ? NULL : arena_strdup(memory, text.data);
    buffer_free(&text);
    return (warning && array_push(memory, c->warnings, warning)) || fail_memory(c->err);
}

/* `recorded` holds the outputs as the file had them. Where no rule applies their types stand, but
 * not their shapes: a stale one would make sound nodes further on look wrong. */
static bool infer_and_compare(const checking *c, node *n, const value *recorded)
{
    error problem = {0};
    if (!operator_infer(n, &problem))
        return fail(c->err, ERROR_INPUT, "%s: %s", c->label, problem.message);
    for (size_t i = 0; i < n->output_count; i++) {
        value *v = n->outputs[i];
        if (!v)
            continue;
        if (v->type == DTYPE_UNKNOWN)
            v->type = recorded[i].type;
        if (recorded[i].type != DTYPE_UNKNOWN && recorded[i].type != v->type)
            return fail(c->err, ERROR_INPUT, "%s: %s is recorded as %s, but %s gives %s", c->label,
                        v->name, dtype_name(recorded[i].type), n->op, dtype_name(v->type));
        if (shapes_differ(&recorded[i].shape, &v->shape) &&
            !warn_of_shape(c, v, &recorded[i].shape))
            return false;
    }
    return true;
}

static bool check_types(const checking *c, node *n)
{
    arena scratch = {0};
    value *recorded = arena_new(&scratch, value, n->output_count);
    for (size_t i = 0; recorded && i < n->output_count; i++) {
        if (!n->outputs[i])
            continue;
        recorded[i] = *n->outputs[i];
        n->outputs[i]->type = DTYPE_UNKNOWN;
        n->outputs[i]->shape = SHAPE_UNKNOWN;
        n->outputs[i]->contents = NULL;
    }
    bool ok = recorded ? infer_and_compare(c, n, recorded) : fail_memory(c->err);
    arena_free(&scratch);
    return ok;
}

bool model_check(model *m, const char *label, string_list *warnings, error *err)
{
    checking c = {label, warnings, err};
    const graph *g = m->graph;
    if (m->ir_version < 1)
        return fail(err, ERROR_INPUT, "%s states no IR version", label);
    if (g->outputs.count == 0)
        return fail(err, ERROR_INPUT, "%s has no outputs", label);
    for (size_t i = 0; i < g->inputs.count; i++) {
        const value *v = g->inputs.items[i];
        if (v->type == DTYPE_UNKNOWN && v->other_type.size == 0)
            return fail(err, ERROR_INPUT, "%s: the input %s has no type", label, v->name);
    }
    bool ok = graph_visit(m->graph, check_nodes, &c);
    /* Not inside subgraphs, where a branch that is never taken may well not fit. */
    for (node *n = g->first; ok && n && m->opset >= OLDEST_INFERRED_OPSET; n = n->next)
        ok = check_types(&c, n);
    return ok;
}
