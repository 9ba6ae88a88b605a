/* Follows the elements of the short vectors with which a graph computes shapes. */
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "ops/rules.h"

/* Element `index` of the first output. */
typedef dim element_rule(const inference *r, int index);

/* With broadcasting. */
static dim operand(const inference *r, size_t input, int index)
{
    dim_list list = value_list_of(node_input(r->node, input));
    return list.items[list.count == 1 ? 0 : index];
}

static dim truth(bool is_true, bool is_false)
{
    return is_true || is_false ? dim_number(is_true) : DIM_UNKNOWN;
}

static dim element_copy(const inference *r, int index)
{
    return operand(r, 0, index);
}

static dim element_cast(const inference *r, int index)
{
    dim d = operand(r, 0, index);
    if (r->node->outputs[0]->type != DTYPE_BOOL)
        return d;
    return truth(dim_differs(r->symbols, d, dim_number(0)), dim_is(d, 0));
}

static dim element_shape(const inference *r, int index)
{
    int rank = input_shape(r, 0)->rank;
    int64_t start = node_int(r->node, "start", 0);
    if (start < 0)
        start = start < -rank ? 0 : start + rank;
    return input_dim(r, 0, (int)start + index);
}

static dim element_size(const inference *r, int index)
{
    return shape_product(r->symbols, input_shape(r, 0), index, input_shape(r, 0)->rank);
}

static dim element_gather(const inference *r, int index)
{
    dim_list data = value_list_of(node_input(r->node, 0));
    dim position = operand(r, 1, index);
    int at = 0;
    return position.known && axis_resolve(position.size, data.count, &at) ? data.items[at]
                                                                          : DIM_UNKNOWN;
}

static dim element_slice(const inference *r, int index)
{
    dim_list data = value_list_of(node_input(r->node, 0));
    dim_list steps = node_list(r->node, 4, NULL);
    stride taken;
    bool known = data.count >= 0 &&
                 slice_positions(data.count, node_list(r->node, 1, "starts").items[0],
                                 node_list(r->node, 2, "ends").items[0],
                                 steps.count == 0 ? dim_number(1) : steps.items[0], &taken);
    return known && index < taken.count ? data.items[taken.first + index * taken.step]
                                        : DIM_UNKNOWN;
}

static dim element_concat(const inference *r, int index)
{
    for (size_t i = 0; i < r->node->input_count; i++) {
        dim_list part = value_list_of(node_input(r->node, i));
        if (index < part.count || part.count == COUNT_UNKNOWN)
            return part.items[index];
        index -= part.count;
    }
    return DIM_UNKNOWN;
}

static dim element_tile(const inference *r, int index)
{
    dim_list data = value_list_of(node_input(r->node, 0));
    return data.count > 0 ? data.items[index % data.count] : DIM_UNKNOWN;
}

static dim element_fill(const inference *r, int index)
{
    (void)index;
    const attribute *fill = node_attribute(r->node, "value", ATTRIBUTE_TENSOR);
    if (!fill)
        return DIM_UNKNOWN;
    const tensor *t = fill->tensor;
    value held = {.type = t->type, .shape = shape_of_extent(t->size), .constant = t};
    return value_list_of(&held).items[0];
}

static dim element_range(const inference *r, int index)
{
    return dim_add(r->symbols, input_scalar(r, 0),
                   dim_times(r->symbols, input_scalar(r, 2), index));
}

static dim combine(const inference *r, int index, dim (*with)(symbols *, dim, dim))
{
    dim result = operand(r, 0, index);
    for (size_t i = 1; i < r->node->input_count; i++)
        result = with(r->symbols, result, operand(r, i, index));
    return result;
}

static dim element_add(const inference *r, int index)
{
    return combine(r, index, dim_add);
}

static dim element_subtract(const inference *r, int index)
{
    return combine(r, index, dim_subtract);
}

static dim element_multiply(const inference *r, int index)
{
    return combine(r, index, dim_multiply);
}

static dim element_divide(const inference *r, int index)
{
    return combine(r, index, dim_divide);
}

static dim element_min(const inference *r, int index)
{
    return combine(r, index, dim_min);
}

static dim element_max(const inference *r, int index)
{
    return combine(r, index, dim_max);
}

/* The remainder has the divisor's sign, or with `fmod` the dividend's. */
static dim element_modulo(const inference *r, int index)
{
    symbols *s = r->symbols;
    dim a = operand(r, 0, index);
    dim b = operand(r, 1, index);
    bool natural = dim_is_natural(a) && dim_is_natural(b);
    bool truncates = natural || node_int(r->node, "fmod", 0);
    dim quotient = truncates ? dim_divide(s, a, b) : dim_floor(s, a, b.known ? b.size : 0);
    dim rest = dim_subtract(s, a, dim_multiply(s, quotient, b));
    rest.may_be_negative &= truncates && !natural;
    return rest;
}

static dim element_negate(const inference *r, int index)
{
    return dim_times(r->symbols, operand(r, 0, index), -1);
}

static dim element_abs(const inference *r, int index)
{
    dim d = operand(r, 0, index);
    return dim_is_natural(d) ? d : dim_max(r->symbols, d, element_negate(r, index));
}

static dim element_product(const inference *r, int index)
{
    dim_list data = value_list_of(node_input(r->node, 0));
    if (data.count == COUNT_UNKNOWN || node_int(r->node, "noop_with_empty_axes", 0))
        return DIM_UNKNOWN;
    dim product = dim_number(1);
    for (int i = index; i < data.count; i++)
        product = dim_multiply(r->symbols, product, data.items[i]);
    return product;
}

static dim element_equal(const inference *r, int index)
{
    dim a = operand(r, 0, index);
    dim b = operand(r, 1, index);
    return truth(dim_same(a, b), dim_differs(r->symbols, a, b));
}

/* Whether input `first` is at least `margin` more than the other. */
static dim exceeds(const inference *r, int index, size_t first, int64_t margin)
{
    symbols *s = r->symbols;
    dim a = operand(r, first, index);
    dim b = operand(r, 1 - first, index);
    return truth(dim_at_least(s, a, dim_plus(s, b, margin)),
                 dim_at_least(s, dim_plus(s, b, margin - 1), a));
}

static dim element_greater(const inference *r, int index)
{
    return exceeds(r, index, 0, node_is(r->node, "Greater"));
}

static dim element_less(const inference *r, int index)
{
    return exceeds(r, index, 1, node_is(r->node, "Less"));
}

static dim element_not(const inference *r, int index)
{
    dim d = operand(r, 0, index);
    return truth(dim_is(d, 0), dim_is(d, 1));
}

static dim element_where(const inference *r, int index)
{
    dim condition = operand(r, 0, index);
    if (condition.known)
        return operand(r, condition.size ? 1 : 2, index);
    dim either = operand(r, 1, index);
    return dim_same(either, operand(r, 2, index)) ? either : DIM_UNKNOWN;
}

typedef struct element_row {
    const char *op;
    element_rule *rule;
} element_row;

/* Sorted as strcmp does. */
static const element_row element_rules[] = {
    {"Abs", element_abs},
    {"Add", element_add},
    {"And", element_min},
    {"Cast", element_cast},
    {"CastLike", element_cast},
    {"Concat", element_concat},
    {"ConstantOfShape", element_fill},
    {"Div", element_divide},
    {"Equal", element_equal},
    {"Expand", element_copy},
    {"Gather", element_gather},
    {"Greater", element_greater},
    {"GreaterOrEqual", element_greater},
    {"Identity", element_copy},
    {"Less", element_less},
    {"LessOrEqual", element_less},
    {"Max", element_max},
    {"Min", element_min},
    {"Mod", element_modulo},
    {"Mul", element_multiply},
    {"Neg", element_negate},
    {"Not", element_not},
    {"Or", element_max},
    {"Range", element_range},
    {"ReduceProd", element_product},
    {"Reshape", element_copy},
    {"Shape", element_shape},
    {"Size", element_size},
    {"Slice", element_slice},
    {"Squeeze", element_copy},
    {"Sub", element_subtract},
    {"Tile", element_tile},
    {"Unsqueeze", element_copy},
    {"Where", element_where},
};

static int compare_row(const void *op, const void *row)
{
    return strcmp(op, ((const element_row *)row)->op);
}

/* 0 if the value cannot have contents. */
static int wanted_count(const value *v)
{
    if (!v || (v->type != DTYPE_INT64 && v->type != DTYPE_INT32 && v->type != DTYPE_BOOL))
        return 0;
    if (v->shape.rank == 1 && v->shape.dims[0].known && v->shape.dims[0].size <= MAX_RANK)
        return (int)v->shape.dims[0].size;
    return v->shape.rank == 0;
}

/* Whether a value of this type can hold it, and it outlives the table. */
static bool can_keep(const inference *r, dtype type, dim d)
{
    if (d.known)
        return type != DTYPE_INT32 || (d.size >= INT32_MIN && d.size <= INT32_MAX);
    return dim_is_certain(d) && (r->symbols->names || !symbols_is_new(r->symbols, d));
}

static bool unchanged(const value *earlier, const dim *elements, int count)
{
    bool same = earlier && contents_count(earlier) == count;
    for (int i = 0; same && i < count; i++) {
        dim a = earlier->contents[i];
        dim b = elements[i];
        same = (dim_same(a, b) || (!dim_is_certain(a) && !dim_is_certain(b))) &&
               a.invented == b.invented && a.may_be_negative == b.may_be_negative;
    }
    return same;
}

void contents_infer(const inference *r, const value *earlier)
{
    const node *n = r->node;
    value *out = n->output_count > 0 ? n->outputs[0] : NULL;
    int count = n->domain[0] || r->opset < 7 ? 0 : wanted_count(out);
    if (!out || count == 0)
        return;
    const element_row *row =
        bsearch(n->op, element_rules, COUNT_OF(element_rules), sizeof *row, compare_row);
    dim elements[MAX_RANK] = {0};
    bool any = false;
    for (int i = 0; row && i < count; i++) {
        dim d = row->rule(r, i);
        elements[i] = can_keep(r, out->type, d) ? d : DIM_UNKNOWN;
        any |= dim_is_certain(elements[i]);
    }
    if (!any)
        return;
    arena *memory = n->graph->model->memory;
    out->contents = unchanged(earlier, elements, count)
                        ? earlier->contents
                        : arena_copy(memory, elements, (size_t)count * sizeof(dim));
    r->symbols->failed |= !out->contents;
}
