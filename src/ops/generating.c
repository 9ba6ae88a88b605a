/* Shape rules of the operators that make a tensor from sizes. */
#include <math.h>

#include "ops/rules.h"

/* Above this, float32 skips whole numbers. */
enum { LARGEST_EXACT = 1 << 24 };

/* An input of Range. Exporters count in floats too, with whole numbers or a size that was cast. */
static dim whole_number(const inference *r, size_t index)
{
    const value *v = node_input(r->node, index);
    if (v->type != DTYPE_FLOAT32 && v->type != DTYPE_FLOAT64)
        return input_scalar(r, index);
    double reals[LONGEST_LIST];
    if (constant_reals(v, reals) == 1 && fabs(reals[0]) < LARGEST_EXACT &&
        reals[0] == floor(reals[0]))
        return dim_number((int64_t)reals[0]);
    dim_list cast = value_list_of(node_is(v->producer, "Cast") ? node_input(v->producer, 0) : NULL);
    dim d = cast.items[0];
    return d.known && fabs((double)d.size) >= LARGEST_EXACT ? DIM_UNKNOWN : d;
}

bool rule_range(const inference *r)
{
    symbols *s = r->symbols;
    dim start = whole_number(r, 0);
    dim limit = whole_number(r, 1);
    dim step = whole_number(r, 2);
    if (!step.known || step.size == INT64_MIN)
        return set_shape(r, 0,
                         (shape){1, {dim_function(s, "range", (dim[]){start, limit, step}, 3)}});
    dim span = step.size > 0 ? dim_subtract(s, limit, start) : dim_subtract(s, start, limit);
    dim count =
        dim_ceil(s, dim_max(s, span, dim_number(0)), step.size > 0 ? step.size : -step.size);
    return set_shape(r, 0, (shape){1, {count}});
}

bool rule_constant_of_shape(const inference *r)
{
    const attribute *fill = node_attribute(r->node, "value", ATTRIBUTE_TENSOR);
    if (fill)
        set_type(r, 0, fill->tensor->type);
    else if (r->node->attribute_count == 0)
        set_type(r, 0, DTYPE_FLOAT32);
    dim_list sizes = node_list(r->node, 0, NULL);
    return set_shape(r, 0, shape_of_list(&sizes));
}

bool rule_like(const inference *r)
{
    set_type(r, 0, (dtype)node_int(r->node, "dtype", input_type(r, 0)));
    return rule_same(r);
}

static bool from_attributes(const inference *r, const char *type_name)
{
    set_type(r, 0, (dtype)node_int(r->node, type_name, DTYPE_FLOAT32));
    dim_list sizes = attribute_list_of(r->node, "shape");
    return set_shape(r, 0, shape_of_list(&sizes));
}

bool rule_random(const inference *r)
{
    return from_attributes(r, "dtype");
}

bool rule_dequantize_packed(const inference *r)
{
    return from_attributes(r, "output_dtype");
}

bool rule_multinomial(const inference *r)
{
    set_type(r, 0, (dtype)node_int(r->node, "dtype", DTYPE_INT32));
    dim samples = dim_number(node_int(r->node, "sample_size", 1));
    return set_shape(r, 0, (shape){2, {input_dim(r, 0, 0), samples}});
}

bool rule_window(const inference *r)
{
    set_type(r, 0, (dtype)node_int(r->node, "output_datatype", DTYPE_FLOAT32));
    return set_shape(r, 0, (shape){1, {input_scalar(r, 0)}});
}

bool rule_mel_matrix(const inference *r)
{
    set_type(r, 0, (dtype)node_int(r->node, "output_datatype", DTYPE_FLOAT32));
    dim bins = dim_plus(r->symbols, dim_floor(r->symbols, input_scalar(r, 1), 2), 1);
    return set_shape(r, 0, (shape){2, {bins, input_scalar(r, 0)}});
}
