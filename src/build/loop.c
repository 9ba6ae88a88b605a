#include "build/loop.h"

#include "build/ops.h"

static body_exit enter_body(builder *b)
{
    body_exit exit = {b->graph, b->before};
    graph *body = graph_new(b->model, b->graph);
    if (!body)
        no_memory(b->err);
    b->graph = body ? body : b->graph;
    b->before = NULL;
    return exit;
}

static graph *leave_body(builder *b, body_exit exit)
{
    graph *body = b->graph;
    b->graph = exit.graph;
    b->before = exit.before;
    return body;
}

static size_t fitting(builder *b, size_t count)
{
    if (count > MOST_BODY_VALUES)
        error_set(b->err, ERROR_INTERNAL, "a subgraph has too many values");
    return min_size(count, MOST_BODY_VALUES);
}

/* Each output of a body must be made by a node of its own, in that body. */
static void add_results(builder *b, value_list results)
{
    for (size_t i = 0; i < results.count; i++) {
        value *v = results.items[i];
        if (v->graph != b->graph || !v->producer || value_is_output(v))
            v = op_unary(b, "Identity", v);
        build_output(b, NULL, v);
    }
}

static void poison_all(builder *b, value **values)
{
    for (size_t i = 0; i < MOST_BODY_VALUES; i++)
        values[i] = &b->poison;
}

/* The builder infers nothing across a body, so an output gets the type and rank of its result. */
static value *output_like(const node *n, size_t index, const value *result, bool stacked)
{
    value *v = n->outputs[index];
    int rank = result->shape.rank;
    v->type = result->type;
    v->shape = rank == RANK_UNKNOWN ? SHAPE_UNKNOWN : (shape){.rank = rank};
    if (stacked)
        shape_append(&v->shape, DIM_UNKNOWN);
    return v;
}

static value *body_input(builder *b, dtype type, int rank)
{
    return failed(b->err) ? &b->poison : build_input(b, NULL, type, (shape){.rank = rank});
}

static value *always(builder *b)
{
    static const uint8_t yes = 1;
    value *known = build_find_shared(b, "bool_true");
    if (known)
        return known;
    return build_shared(b, "bool_true",
                        tensor_from_bytes(b->model->memory, DTYPE_BOOL, (extent){0}, &yes, b->err));
}

loop loop_begin(builder *b, value *limit, value *enter, value_list initial)
{
    /* Without a first condition, ONNX has the body's ignored. */
    loop l = {.inputs = {limit, enter ? enter : always(b)}};
    l.carried = fitting(b, initial.count);
    l.exit = enter_body(b);
    l.round = body_input(b, DTYPE_INT64, 0);
    l.running = body_input(b, DTYPE_BOOL, 0);
    poison_all(b, l.values);
    for (size_t i = 0; i < l.carried; i++) {
        l.inputs[2 + i] = initial.items[i];
        l.values[i] = body_input(b, initial.items[i]->type, initial.items[i]->shape.rank);
    }
    return l;
}

void loop_end(builder *b, loop *l, value *again, value_list next, value_list stacked)
{
    add_results(b, VALUES(again ? again : l->running));
    add_results(b, next);
    add_results(b, stacked);
    graph *body = leave_body(b, l->exit);
    size_t outputs = fitting(b, next.count + stacked.count);
    const node *n = build_node(b, "Loop", (value_list){l->inputs, 2 + l->carried},
                               ATTRIBUTES({"body", ATTRIBUTE_GRAPH, .graph = body}), outputs);
    poison_all(b, l->values);
    for (size_t i = 0; n && i < outputs; i++) {
        const value *like = i < l->carried ? l->inputs[2 + i] : body->outputs.items[1 + i]->value;
        l->values[i] = output_like(n, i, like, i >= l->carried);
    }
}

choice choice_begin(builder *b, value *condition)
{
    return (choice){.condition = condition, .exit = enter_body(b)};
}

void choice_else(builder *b, choice *c, value_list if_true)
{
    add_results(b, if_true);
    c->if_true = leave_body(b, c->exit);
    enter_body(b);
}

void choice_end(builder *b, choice *c, value_list if_false)
{
    add_results(b, if_false);
    graph *otherwise = leave_body(b, c->exit);
    size_t outputs = fitting(b, if_false.count);
    const node *n = build_node(b, "If", VALUES(c->condition),
                               ATTRIBUTES({"then_branch", ATTRIBUTE_GRAPH, .graph = c->if_true},
                                          {"else_branch", ATTRIBUTE_GRAPH, .graph = otherwise}),
                               outputs);
    poison_all(b, c->values);
    for (size_t i = 0; n && i < outputs; i++)
        c->values[i] = output_like(n, i, if_false.items[i], false);
}
