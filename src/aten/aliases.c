#include "aten/aliases.h"

#include "aten/refusals.h"
#include "aten/run.h"

enum { DEEPEST_VIEW = 64 };

static slot *owner_of(slot *s)
{
    while (s->base)
        s = s->base;
    return s;
}

/* A reshape that gives a contiguous result from other strides must have copied. */
static bool shares(call *c, size_t result, bool *known)
{
    record from = record_of(c->frame, arg_at(c, 0));
    record to = record_of(c->frame, c->outputs.items[result]);
    switch (c->op->sharing) {
    case SHARES_IF_CONTIGUOUS:
        return record_is_contiguous(from, known) == record_is_contiguous(to, known);
    case SHARES_IF_POSSIBLE:
        return record_is_contiguous(from, known) || !record_is_contiguous(to, known);
    case SHARES_IF_SAME_TYPE:
        return from.stored_type == to.stored_type && !arg_bool(c, "copy", false) &&
               record_is_contiguous(from, known) == record_is_contiguous(to, known);
    default:
        return c->op->sharing >= SHARES_ALWAYS;
    }
}

/* Of a list, result n comes from item n, as with meshgrid or an einsum that only permutes. */
static operand shared_argument(call *c, size_t result)
{
    operand_list listed = arg_items(c, "tensors");
    if (listed.count == 0)
        return arg_at(c, 0);
    return listed.count == c->outputs.count ? listed.items[result] : (operand){0};
}

void alias_link(const call *c, size_t result, slot *s)
{
    call again = *c;
    bool known = true;
    operand from = shared_argument(&again, result);
    if (from.kind != OPERAND_TENSOR || (!shares(&again, result, &known) && known))
        return;
    slot *base = operand_slot(c->frame, from);
    if (!base)
        return;
    bool is_near = base->depth < DEEPEST_VIEW;
    bool is_traceable = known && is_near && c->op->sharing != SHARES_IRREVERSIBLY;
    s->base = is_near ? base : owner_of(base);
    s->depth = s->base->depth + 1;
    s->maker = is_traceable ? c : NULL;
    s->result = result;
    s->writes = base->writes;
}

static value *refuse_write(translation *t, const value *like)
{
    return refusal_add(t, "a write through a view that cannot be traced", like->type, like->shape,
                       (value_list){0});
}

void alias_refresh(translation *t, slot *s)
{
    if (!s->base || s->writes == owner_of(s)->writes)
        return;
    alias_refresh(t, s->base);
    s->writes = s->base->writes;
    if (!s->maker || s->imaginary || s->base->imaginary)
        s->real = refuse_write(t, s->real);
    else
        s->real = call_repeat(s->maker, s->base->real, s->result);
}

/* Where the elements of `s` lie in the owner; NULL if that cannot be told. */
static value *places_of(builder *b, const slot *s)
{
    if (!s->base)
        return emit_places(b, s->real);
    value *outer = s->maker && !s->imaginary && !s->base->imaginary ? places_of(b, s->base) : NULL;
    return outer ? call_repeat(s->maker, outer, s->result) : NULL;
}

void alias_write(translation *t, slot *s, value *real, value *imaginary)
{
    slot *owner = owner_of(s);
    if (owner != s) {
        value *places = places_of(&t->builder, s);
        value *before = owner->real;
        owner->real = places ? emit_scatter(&t->builder, before, places, real, false)
                             : refuse_write(t, before);
        if (!failed(t->err))
            owner->real->shape = before->shape;
    }
    s->real = real;
    s->imaginary = imaginary;
    s->writes = ++owner->writes;
}
