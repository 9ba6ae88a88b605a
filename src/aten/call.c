#include "aten/call.h"

#include "base/text.h"

enum { MOST_ARGUMENTS = 64 };

static builder *builder_of(const call *c)
{
    return &c->frame->t->builder;
}

value *call_refuse(call *c, const char *format, ...)
{
    translation *t = c->frame->t;
    va_list arguments;
    va_start(arguments, format);
    if (!c->refusal && !(c->refusal = arena_vprintf(t->scratch, format, arguments)))
        no_memory(t->err);
    va_end(arguments);
    value *unknown = value_new(t->builder.graph, NULL);
    if (!unknown)
        no_memory(t->err);
    return unknown ? unknown : &t->builder.poison;
}

bool call_needs_opset(call *c, int64_t opset)
{
    bool suffices = builder_of(c)->model->opset >= opset;
    if (!suffices)
        call_refuse(c, "without --opset %d", (int)opset);
    return suffices;
}

void call_give(call *c, size_t index, value *result)
{
    if (index < c->outputs.count)
        c->results[index] = result;
}

value **call_values(call *c, size_t count)
{
    value **room = arena_new(c->frame->t->scratch, value *, count);
    return room ? room : no_memory(c->frame->t->err);
}

static const char *name_at(const call *c, size_t position)
{
    return json_as_string(json_get(json_at(c->inputs, position), "name"), "");
}

static json argument_at(call *c, size_t position)
{
    if (position < MOST_ARGUMENTS)
        c->asked |= UINT64_C(1) << position;
    return json_get(json_at(c->inputs, position), "arg");
}

static json argument(call *c, const char *name)
{
    for (size_t i = 0; i < min_size(json_count(c->inputs), MOST_ARGUMENTS); i++) {
        if (text_equal(name_at(c, i), name))
            return argument_at(c, i);
    }
    return (json){0};
}

/* These say where a tensor lives or which kernel runs. The recorded type settles "dtype". */
static bool changes_no_number(const char *name)
{
    return text_in(name,
                   TEXTS("dtype", "device", "layout", "pin_memory", "memory_format",
                         "physical_layout", "copy", "non_blocking", "implicit", "cudnn_enable",
                         "cudnn_enabled", "momentum", "half_to_float", "sparse", "sparse_grad",
                         "padding_idx", "scale_grad_by_freq", "stable", "sorted"));
}

const char *call_unread_argument(const call *c)
{
    for (size_t i = 0; i < json_count(c->inputs); i++) {
        bool asked = i < MOST_ARGUMENTS && (c->asked >> i & 1);
        if (!asked && !changes_no_number(name_at(c, i)) &&
            operand_of(json_get(json_at(c->inputs, i), "arg")).kind != OPERAND_NONE)
            return name_at(c, i);
    }
    return NULL;
}

operand arg(call *c, const char *name)
{
    return operand_of(argument(c, name));
}

operand arg_at(call *c, size_t position)
{
    return operand_of(argument_at(c, position));
}

bool arg_is_given(call *c, const char *name)
{
    return arg(c, name).kind != OPERAND_NONE;
}

operand_list arg_items(call *c, const char *name)
{
    operand_list items = {0};
    if (arg_is_given(c, name))
        operands_append(c->frame->t, &items, argument(c, name));
    return items;
}

static value *value_of(call *c, operand o)
{
    if (o.kind == OPERAND_OTHER)
        return call_refuse(c, "with an argument of the kind %s", json_first(o.source).key);
    return operand_value(c->frame, o);
}

value *arg_self(call *c)
{
    operand o = arg_at(c, 0);
    return c->self ? c->self : value_of(c, o);
}

value *arg_tensor(call *c, const char *name)
{
    if (!arg_is_given(c, name))
        json_complain(c->inputs, ERROR_INPUT, "lacks the argument \"%s\"", name);
    return value_of(c, arg(c, name));
}

value *arg_as(call *c, operand o, dtype type)
{
    builder *b = builder_of(c);
    if (o.kind != OPERAND_LITERAL)
        return emit_cast(b, value_of(c, o), type);
    return o.type == DTYPE_FLOAT64 ? emit_number(b, type, o.real)
                                   : emit_integer(b, type, o.integer);
}

value *arg_floats(call *c)
{
    return arg_as(c, arg_at(c, 0), DTYPE_FLOAT32);
}

value *arg_roomy(call *c, size_t position)
{
    return arg_as(c, arg_at(c, position), roomy(c->type));
}

value *arg_optional(call *c, const char *name, dtype type)
{
    return arg_is_given(c, name) ? arg_as(c, arg(c, name), type) : NULL;
}

value_list arg_values(call *c, const char *name, dtype type)
{
    operand_list items = arg_items(c, name);
    value **values = call_values(c, items.count);
    for (size_t i = 0; values && i < items.count; i++)
        values[i] = type ? arg_as(c, items.items[i], type) : value_of(c, items.items[i]);
    return (value_list){values, values ? items.count : 0};
}

value_list arg_subscripts(call *c)
{
    operand_list items = arg_items(c, "indices");
    value **values = call_values(c, items.count);
    for (size_t i = 0; values && i < items.count; i++)
        values[i] = items.items[i].kind == OPERAND_NONE ? NULL : value_of(c, items.items[i]);
    return (value_list){values, values ? items.count : 0};
}

value *arg_sizes(call *c, const char *name)
{
    return emit_vector(builder_of(c), arg_values(c, name, DTYPE_INT64));
}

static operand constant(call *c, operand o, const char *name)
{
    if (o.kind != OPERAND_LITERAL && o.kind != OPERAND_NONE)
        call_refuse(c, "with a \"%s\" that is not a constant", name);
    return o;
}

int64_t arg_int(call *c, const char *name, int64_t fallback)
{
    operand o = constant(c, arg(c, name), name);
    return o.kind == OPERAND_LITERAL ? o.integer : fallback;
}

double arg_number(call *c, const char *name, double fallback)
{
    operand o = constant(c, arg(c, name), name);
    return o.kind == OPERAND_LITERAL ? o.real : fallback;
}

bool arg_bool(call *c, const char *name, bool fallback)
{
    return arg_int(c, name, fallback) != 0;
}

const char *arg_string(call *c, const char *name, const char *fallback)
{
    if (!arg_is_given(c, name))
        return fallback;
    return json_as_string(json_need(argument(c, name), "as_string"), fallback);
}

/* They are sizes, steps and axes. Within 32 bits, a translation can add and multiply a few. */
extent arg_ints(call *c, const char *name)
{
    operand_list items = arg_items(c, name);
    extent numbers = {(int)min_size(items.count, MAX_RANK)};
    bool in_range = items.count <= MAX_RANK;
    for (int i = 0; i < numbers.rank; i++) {
        int64_t number = constant(c, items.items[i], name).integer;
        in_range &= number > INT32_MIN && number < INT32_MAX;
        numbers.dims[i] = in_range ? number : 1;
    }
    if (!in_range)
        call_refuse(c, "with a \"%s\" that is out of range", name);
    return numbers;
}

extent arg_repeated(call *c, const char *name, int count, int64_t fallback)
{
    extent given = arg_ints(c, name);
    if (given.rank > 1 && given.rank != count)
        json_complain(c->inputs, ERROR_INPUT, "has a \"%s\" of the wrong length", name);
    extent all = {count < 0 || count > MAX_RANK ? 0 : count};
    for (int i = 0; i < all.rank; i++)
        all.dims[i] = given.rank == 0 ? fallback : given.dims[i % given.rank];
    return all;
}

static int checked_axis(const call *c, int64_t axis, int rank)
{
    int axes = rank > 1 ? rank : 1;
    if (axis >= -axes && axis < axes && axes <= MAX_RANK)
        return (int)(axis < 0 ? axis + axes : axis);
    if (!c->refusal)
        json_complain(c->inputs, ERROR_INPUT, "names the axis %lld of %d", (long long)axis, rank);
    return 0;
}

int arg_axis(call *c, const char *name, int64_t fallback, int rank)
{
    return checked_axis(c, arg_int(c, name, fallback), rank);
}

extent arg_axes(call *c, const char *name, int rank)
{
    extent axes = arg_ints(c, name);
    for (int i = 0; i < axes.rank; i++)
        axes.dims[i] = checked_axis(c, axes.dims[i], rank);
    return axes;
}
