/* The operators that take graphs. */
#include "aten/run.h"

#include "base/text.h"
#include "build/loop.h"

static json graph_at(const call *c, size_t position)
{
    json given = json_need(json_at(c->inputs, position), "arg");
    json found = json_need(json_need(given, "as_graph"), "graph");
    if (!json_present(found))
        json_complain(c->inputs, ERROR_INPUT, "lacks a graph");
    return found;
}

/* A branch may neither write to its operands nor return them, so it needs only their values. */
static slot *pass_operand(call *c, operand o, bool shares)
{
    translation *t = c->frame->t;
    if (o.kind == OPERAND_LITERAL)
        return slot_new(t, operand_value(c->frame, o), NULL);
    slot *s = o.name ? operand_slot(c->frame, o) : NULL;
    return s && !shares ? slot_new(t, s->real, s->imaginary) : s;
}

/* A frame for the graph at `position`, with the arguments from `first` on as its inputs. */
static frame *enter(call *c, size_t position, size_t first, bool shares)
{
    translation *t = c->frame->t;
    frame *inner = frame_new(t, graph_at(c, position));
    operand_list given = {0};
    for (size_t i = first; i < json_count(c->inputs); i++)
        operands_append(t, &given, json_get(json_at(c->inputs, i), "arg"));
    if (!inner)
        return NULL;
    operand_list inputs = operands_of(t, json_need(inner->graph, "inputs"));
    if (inputs.count != given.count)
        json_complain(c->inputs, ERROR_INPUT, "does not match the inputs of its graph");
    for (size_t i = 0; i < min_size(inputs.count, given.count); i++)
        frame_bind(inner, inputs.items[i].name, pass_operand(c, given.items[i], shares));
    return failed(t->err) ? NULL : inner;
}

/* As many as the call has outputs, or none after an error. */
static operand_list run_body(call *c, frame *inner)
{
    translation *t = c->frame->t;
    frame_translate(inner);
    t->builder.module = c->module;
    operand_list results = operands_of(t, json_need(inner->graph, "outputs"));
    bool gives_nothing = results.count == 0 && c->outputs.count == 1 && !c->outputs.items[0].name;
    if (results.count != c->outputs.count && !gives_nothing)
        json_complain(inner->graph, ERROR_INPUT, "does not give its node's outputs");
    return failed(t->err) ? (operand_list){0} : results;
}

/* Gradients do not matter here, and under autocast float32 is only more exact. */
static void inline_body(call *c, size_t position)
{
    frame *inner = enter(c, position, position + 1, true);
    operand_list results = inner ? run_body(c, inner) : (operand_list){0};
    call inside = {.frame = inner};
    for (size_t i = 0; i < results.count; i++)
        frame_bind(c->frame, c->outputs.items[i].name,
                   pass_operand(&inside, results.items[i], true));
}

static value_list run_branch(call *c, frame *inner)
{
    operand_list results = run_body(c, inner);
    value **values = call_values(c, results.count);
    for (size_t i = 0; values && i < results.count; i++)
        values[i] = operand_value(inner, results.items[i]);
    return (value_list){values, values ? results.count : 0};
}

static void translate_cond(call *c)
{
    translation *t = c->frame->t;
    builder *b = &t->builder;
    value *condition = arg_as(c, arg_at(c, 0), DTYPE_BOOL);
    frame *if_true = enter(c, 1, 3, false);
    frame *if_false = enter(c, 2, 3, false);
    if (!if_true || !if_false)
        return;
    choice either = choice_begin(b, condition);
    choice_else(b, &either, run_branch(c, if_true));
    choice_end(b, &either, run_branch(c, if_false));
    for (size_t i = 0; i < c->outputs.count && !failed(t->err); i++) {
        either.values[i]->shape = record_of(c->frame, c->outputs.items[i]).shape;
        frame_bind(c->frame, c->outputs.items[i].name, slot_new(t, either.values[i], NULL));
    }
}

static bool fits_an_if(const call *c)
{
    bool fits = c->outputs.count > 0 && c->outputs.count <= MOST_BODY_VALUES;
    for (size_t i = 0; fits && i < c->outputs.count; i++) {
        record r = record_of(c->frame, c->outputs.items[i]);
        fits = r.type && !r.is_complex;
    }
    return fits;
}

bool control_translate(call *c)
{
    if (text_equal(c->name, "torch.ops.higher_order.wrap_with_set_grad_enabled"))
        inline_body(c, 1);
    else if (text_equal(c->name, "torch.ops.higher_order.wrap_with_autocast"))
        inline_body(c, 4);
    else if (text_equal(c->name, "torch.ops.higher_order.cond") && fits_an_if(c))
        translate_cond(c);
    else
        return false;
    return true;
}
