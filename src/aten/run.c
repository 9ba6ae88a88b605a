#include "aten/run.h"

#include "aten/aliases.h"
#include "aten/operators.h"
#include "aten/refusals.h"
#include "base/text.h"

#define ATEN_PREFIX "torch.ops.aten."

/* "torch.ops.aten.add_.Tensor" is "add_.Tensor", and "torch.ops.aten.relu.default" is "relu". */
static const char *short_name(builder *b, const char *target)
{
    const char *name =
        text_starts_with(target, ATEN_PREFIX) ? target + strlen(ATEN_PREFIX) : target;
    size_t length = strlen(name) - (text_ends_with(name, ".default") ? strlen(".default") : 0);
    return build_text(b, "%.*s", (int)min_size(length, 200), name);
}

/* The stack is "key,path,class" for each module, outermost first, parted by semicolons. */
static const char *module_of(builder *b, json exported_node)
{
    const char *stack =
        json_as_string(json_get(json_get(exported_node, "metadata"), "nn_module_stack"), "");
    const char *last = strrchr(stack, ';');
    const char *path = strchr(last ? last : stack, ',');
    size_t length = path ? min_size(strcspn(path + 1, ","), 1000) : 0;
    /* What PyTorch writes for the nodes that its own passes add. */
    bool is_named = length > 0 && !text_starts_with(path + 1, "_empty_nn_module_stack");
    return is_named ? build_text(b, "%.*s", (int)length, path + 1) : "forward";
}

static operand_list all_arguments(const call *c)
{
    operand_list all = {0};
    for (size_t i = 0; i < json_count(c->inputs); i++)
        operands_append(c->frame->t, &all, json_get(json_at(c->inputs, i), "arg"));
    return all;
}

static bool any_is_complex(const frame *f, operand_list operands)
{
    bool found = false;
    for (size_t i = 0; i < operands.count; i++)
        found |= record_of(f, operands.items[i]).is_complex;
    return found;
}

/* Such an operator is translated twice, for the real and the imaginary parts. */
static bool moves_complex(call *c)
{
    sharing how = c->op->sharing;
    return how != SHARES_NOTHING && how != SHARES_IRREVERSIBLY &&
           record_of(c->frame, arg_at(c, 0)).is_complex && any_is_complex(c->frame, c->outputs);
}

static bool contradicts(const shape *built, const shape *recorded)
{
    bool differs = built->rank != RANK_UNKNOWN && built->rank != recorded->rank;
    for (int i = 0; !differs && i < built->rank; i++)
        differs = built->dims[i].known && recorded->dims[i].known &&
                  built->dims[i].size != recorded->dims[i].size;
    return differs;
}

/* Later translations go by the recorded shape, as PyTorch did. It also checks this one. */
static value *settle(call *c, value *result, record r, dtype type)
{
    builder *b = &c->frame->t->builder;
    if (!result || c->refusal)
        return NULL;
    result = emit_cast(b, result, type);
    if (contradicts(&result->shape, &r.shape)) {
        call_refuse(c, "in a form whose shape comes out wrong");
        return NULL;
    }
    if (result->producer && !failed(b->err))
        result->shape = r.shape;
    return result;
}

static void translate_with_row(call *c)
{
    value *first = c->op->translate(&c->frame->t->builder, c);
    if (first)
        call_give(c, 0, first);
    const char *unread = call_unread_argument(c);
    if (unread)
        call_refuse(c, "with the argument \"%s\"", unread);
}

value *call_repeat(const call *original, value *self, size_t result)
{
    call c = *original;
    builder *b = &c.frame->t->builder;
    c.self = self;
    c.type = self->type;
    c.results = call_values(&c, c.outputs.count);
    if (c.results)
        translate_with_row(&c);
    record r = record_of(c.frame, c.outputs.items[result]);
    value *made = c.results ? settle(&c, c.results[result], r, self->type) : NULL;
    return made ? made : &b->poison;
}

static value *stand_in(call *c, record r, const char *reason)
{
    operand_list arguments = all_arguments(c);
    value **inputs = call_values(c, arguments.count);
    size_t count = 0;
    for (size_t i = 0; inputs && i < arguments.count; i++) {
        if (arguments.items[i].name)
            inputs[count++] = operand_value(c->frame, arguments.items[i]);
    }
    translation *t = c->frame->t;
    const char *what = build_text(&t->builder, "%s%s%s", c->name, reason[0] ? " " : "", reason);
    return refusal_add(t, what, r.type, r.shape.rank < 0 ? (shape){0} : r.shape,
                       (value_list){inputs, count});
}

static slot *make_result(call *c, size_t index, bool twice)
{
    record r = record_of(c->frame, c->outputs.items[index]);
    value *real = settle(c, c->results[index], r, r.type);
    if (!real) {
        real = stand_in(c, r, c->refusal ? c->refusal : "for more than its first result");
        return slot_new(c->frame->t, real, r.is_complex ? real : NULL);
    }
    value *imaginary = r.is_complex ? settle(c, c->imaginary, r, r.type) : NULL;
    const slot *whole = twice ? operand_slot(c->frame, arg_at(c, 0)) : NULL;
    if (whole && whole->imaginary)
        imaginary =
            emit_cast(&c->frame->t->builder, call_repeat(c, whole->imaginary, index), r.type);
    return slot_new(c->frame->t, real, imaginary);
}

/* In place, a view's operator changes only how the tensor is looked at. */
static slot *written_slot(call *c, name_form form)
{
    if (arg(c, "out").kind == OPERAND_TENSOR)
        return operand_slot(c->frame, arg(c, "out"));
    bool writes = form == FORM_IN_PLACE && !(c->op && c->op->sharing == SHARES_ALWAYS);
    return writes && arg_at(c, 0).kind == OPERAND_TENSOR ? operand_slot(c->frame, arg_at(c, 0))
                                                         : NULL;
}

static void bind_results(call *c, name_form form, bool twice)
{
    translation *t = c->frame->t;
    for (size_t i = 0; i < c->outputs.count && !failed(t->err); i++) {
        slot *s = c->outputs.items[i].name ? make_result(c, i, twice) : NULL;
        slot *written = s && i == 0 ? written_slot(c, form) : NULL;
        if (written)
            alias_write(t, written, s->real, s->imaginary);
        else if (s && !c->refusal && form != FORM_COPY)
            alias_link(c, i, s);
        frame_bind(c->frame, c->outputs.items[i].name, written ? written : s);
    }
}

/* Only ATen's names tell whether an operator writes to its arguments. */
static void note_effects(call *c, const char *target)
{
    translation *t = c->frame->t;
    bool gives = c->outputs.count > 0 && c->outputs.items[0].name;
    if (gives && (text_starts_with(target, ATEN_PREFIX) || !text_starts_with(target, "torch.ops.")))
        return;
    const slot *first = gives ? map_get(&c->frame->slots, c->outputs.items[0].name) : NULL;
    const value *v = first ? first->real : stand_in(c, (record){0}, "");
    if (v->producer && !array_push(t->scratch, &t->effects, v->producer))
        no_memory(t->err);
}

static void translate(call *c, const char *target)
{
    bool is_complex =
        any_is_complex(c->frame, all_arguments(c)) || any_is_complex(c->frame, c->outputs);
    name_form form = FORM_PLAIN;
    const aten_operator *for_complex =
        is_complex ? operator_find(c->frame->t, c->name, true, &form) : NULL;
    c->op = for_complex ? for_complex : operator_find(c->frame->t, c->name, false, &form);
    if (c->op && !c->op->translate)
        return;
    bool twice = c->op && !for_complex && is_complex && moves_complex(c);
    if (!c->op)
        c->refusal = "";
    else if (is_complex && !for_complex && !twice)
        call_refuse(c, "on complex numbers");
    else if (!c->type)
        call_refuse(c, "with a result of this type or rank");
    else
        translate_with_row(c);
    bind_results(c, form, twice);
    if (!c->op)
        note_effects(c, target);
}

void call_run(frame *f, json exported_node)
{
    translation *t = f->t;
    builder *b = &t->builder;
    const char *target = json_as_string(json_need(exported_node, "target"), "");
    call *c = arena_new(t->scratch, call, 1); /* a view keeps it */
    if (!c) {
        no_memory(t->err);
        return;
    }
    *c = (call){f, json_need(exported_node, "inputs"), short_name(b, target)};
    b->module = c->module = module_of(b, exported_node);
    c->outputs = operands_of(t, json_need(exported_node, "outputs"));
    c->results = call_values(c, c->outputs.count);
    record first = c->outputs.count > 0 ? record_of(f, c->outputs.items[0]) : (record){0};
    c->type = first.type;
    c->shape = first.shape;
    if (c->results && !failed(t->err) && !control_translate(c))
        translate(c, target);
}
