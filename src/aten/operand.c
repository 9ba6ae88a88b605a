#include "aten/operand.h"

#include <math.h>

#include "aten/aliases.h"
#include "aten/emit.h"
#include "base/text.h"

static double read_real(json item)
{
    if (json_kind_of(item) != JSON_STRING)
        return json_as_number(item, 0);
    const char *text = json_as_string(item, "");
    if (!text_in(text, TEXTS("Infinity", "-Infinity", "NaN")))
        json_complain(item, ERROR_INPUT, "is not a number");
    if (text[0] == 'N')
        return NAN;
    return text[0] == '-' ? -INFINITY : INFINITY;
}

static operand literal(json item, dtype type)
{
    operand o = {OPERAND_LITERAL, type, .source = item};
    if (type == DTYPE_FLOAT64) {
        o.real = read_real(item);
        o.integer = fabs(o.real) < 0x1p63 ? (int64_t)o.real : 0;
    } else {
        o.integer = type == DTYPE_BOOL ? json_as_bool(item, false) : json_as_int(item, 0);
        o.real = (double)o.integer;
    }
    return o;
}

static dtype type_in_key(const char *key)
{
    if (strstr(key, "float"))
        return DTYPE_FLOAT64;
    return strstr(key, "bool") ? DTYPE_BOOL : DTYPE_INT64;
}

/* Arguments are objects of one key, which may nest: {"as_sym_int": {"as_name": "size"}}. */
static operand unwrap(json item, dtype type)
{
    if (json_kind_of(item) != JSON_OBJECT)
        return json_present(item) ? literal(item, type) : (operand){0};
    json_member m = json_first(item);
    if (text_in(m.key, TEXTS("name", "as_name")))
        return (operand){m.key[0] == 'n' ? OPERAND_TENSOR : OPERAND_SYMBOL, type,
                         json_as_string(m.value, ""), .source = item};
    if (text_in(m.key, TEXTS("as_tensor", "as_optional_tensor", "as_int", "as_float", "as_bool",
                             "as_sym_int", "as_sym_float", "as_sym_bool")))
        return unwrap(m.value, type_in_key(m.key));
    return (operand){text_equal(m.key, "as_none") ? OPERAND_NONE : OPERAND_OTHER, .source = item};
}

operand operand_of(json argument)
{
    return unwrap(argument, DTYPE_INT64);
}

void operands_append(translation *t, operand_list *list, json argument)
{
    json_member m = json_first(argument);
    bool is_list = m.key && json_kind_of(m.value) == JSON_ARRAY && !strstr(m.key, "string");
    for (size_t i = 0; i < (is_list ? json_count(m.value) : 1); i++) {
        operand o =
            is_list ? unwrap(json_at(m.value, i), type_in_key(m.key)) : operand_of(argument);
        if (!array_push(t->scratch, list, o))
            no_memory(t->err);
    }
}

operand_list operands_of(translation *t, json arguments)
{
    operand_list list = {0};
    for (size_t i = 0; i < json_count(arguments); i++)
        operands_append(t, &list, json_at(arguments, i));
    return list;
}

slot *operand_slot(frame *f, operand o)
{
    slot *s = o.name ? map_get(&f->slots, o.name) : NULL;
    if (!s) {
        json_complain(json_present(o.source) ? o.source : f->graph, ERROR_INPUT,
                      "%s a value that nothing has made", o.name ? "names" : "lacks");
        return NULL;
    }
    alias_refresh(f->t, s);
    return s;
}

value *operand_value(frame *f, operand o)
{
    builder *b = &f->t->builder;
    if (o.kind == OPERAND_LITERAL)
        return o.type == DTYPE_FLOAT64 ? emit_number(b, o.type, o.real)
                                       : emit_integer(b, o.type, o.integer);
    const slot *s = operand_slot(f, o);
    return s ? s->real : &b->poison;
}

const char *size_expression(json size)
{
    return json_as_string(json_get(json_get(size, "as_expr"), "expr_str"), NULL);
}

int64_t size_in_example(json size)
{
    json known = json_has(size, "as_int") ? size : json_get(json_get(size, "as_expr"), "hint");
    return json_as_int(json_get(known, "as_int"), -1);
}

/* The graph is the float32 one that every precision starts from. */
static dtype computed_type(const translation *t, dtype stored)
{
    dtype type = pt2_part_type(stored);
    bool changes =
        type == DTYPE_FLOAT16 || type == DTYPE_BFLOAT16 || (type == DTYPE_FLOAT64 && t->narrows);
    return changes ? DTYPE_FLOAT32 : type;
}

record record_of(const frame *f, operand o)
{
    if (o.kind != OPERAND_TENSOR)
        return (record){o.type, o.type};
    record r = {.meta = json_need(json_need(f->graph, "tensor_values"), o.name)};
    r.stored_type = pt2_type(json_as_int(json_need(r.meta, "dtype"), 0));
    r.is_complex = pt2_part_type(r.stored_type) != r.stored_type;
    json sizes = json_need(r.meta, "sizes");
    for (size_t i = 0; i < json_count(sizes); i++) {
        int64_t size = json_as_int(json_get(json_at(sizes, i), "as_int"), -1);
        shape_append(&r.shape, size < 0 ? DIM_UNKNOWN : dim_number(size));
    }
    r.type = r.shape.rank == RANK_UNKNOWN ? DTYPE_UNKNOWN : computed_type(f->t, r.stored_type);
    return r;
}

bool record_is_contiguous(record r, bool *known)
{
    json sizes = json_get(r.meta, "sizes");
    json strides = json_get(r.meta, "strides");
    uint64_t expected = 1;
    bool contiguous = true;
    for (size_t i = json_count(sizes); i-- > 0;) {
        int64_t size = size_in_example(json_at(sizes, i));
        int64_t stride = size_in_example(json_at(strides, i));
        *known &= stride >= 0 && (size >= 0 || i == 0);
        contiguous &= size == 1 || (uint64_t)stride == expected;
        expected *= (uint64_t)size;
    }
    return contiguous;
}

/* An expression without a minus sign or a symbol that data decides is made of sizes alone. */
bool operand_is_natural(const frame *f, operand o)
{
    if (o.kind != OPERAND_SYMBOL)
        return o.kind == OPERAND_LITERAL && o.real >= 0;
    const char *text = size_expression(json_get(json_get(f->graph, "sym_int_values"), o.name));
    return text && !strchr(text, '-') && !strstr(text, "', integer");
}
