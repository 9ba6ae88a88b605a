/* Sums, extremes, statistics and orders along axes. */
#include <math.h>

#include "aten/operators.h"

typedef struct reduction {
    value *x;
    extent axes;
    bool keeps_axes;
} reduction;

/* No axes means all. */
static reduction read_reduction(call *c, dtype type)
{
    int rank = record_of(c->frame, arg_at(c, 0)).shape.rank;
    reduction r = {arg_as(c, arg_at(c, 0), type), arg_axes(c, "dim", rank),
                   arg_bool(c, "keepdim", false)};
    if (r.axes.rank == 0 || rank == 0)
        r.axes = axes_between(0, rank);
    return r;
}

static value *apply(builder *b, const reduction *r, const char *op, value *x)
{
    return emit_reduce(b, op, x, ints_of(&r->axes), r->keeps_axes);
}

static value *reduce(builder *b, call *c)
{
    reduction r = read_reduction(c, roomy(c->type));
    return apply(b, &r, c->op->detail, r.x);
}

/* By counting, which is right for an empty tensor too. */
static value *any_or_all(builder *b, call *c)
{
    bool all = c->op->detail != NULL;
    reduction r = read_reduction(c, DTYPE_BOOL);
    value *marks = op_cast(b, all ? op_unary(b, "Not", r.x) : r.x, DTYPE_FLOAT32);
    return with_number(b, all ? "Equal" : "Greater", apply(b, &r, "ReduceSum", marks), 0);
}

/* ONNX Runtime orders floats, and few kinds of integer. */
static value *orderable(builder *b, value *x)
{
    return is_float(x->type) ? x : op_cast(b, x, DTYPE_FLOAT64);
}

static value *place_of_extreme(builder *b, call *c)
{
    value *x = orderable(b, arg_self(c));
    bool keeps_axes = arg_bool(c, "keepdim", false);
    bool has_axis = arg_is_given(c, "dim") && x->shape.rank > 0;
    int axis = arg_axis(c, "dim", 0, x->shape.rank);
    x = has_axis ? x : op_reshape(b, x, INTS(-1));
    value *place = build_op(
        b, build_text(b, "Arg%s", c->op->detail), VALUES(x),
        ATTRIBUTES(INT_ATTRIBUTE("axis", axis), INT_ATTRIBUTE("keepdims", has_axis && keeps_axes)));
    extent added = axes_between(0, has_axis ? 0 : c->shape.rank);
    return added.rank > 0 ? op_unsqueeze(b, place, ints_of(&added)) : place;
}

static value *extreme_and_place(builder *b, call *c)
{
    reduction r = read_reduction(c, roomy(c->type));
    call_give(c, 1, place_of_extreme(b, c));
    return apply(b, &r, build_text(b, "Reduce%s", c->op->detail), r.x);
}

static value *variance(builder *b, call *c)
{
    reduction r = read_reduction(c, c->type);
    double correction = arg_number(c, "correction", arg_bool(c, "unbiased", true));
    value *centred = op_sub(b, r.x, emit_reduce(b, "ReduceMean", r.x, ints_of(&r.axes), true));
    value *squares = apply(b, &r, "ReduceSum", op_mul(b, centred, centred));
    value *count = op_cast(b, emit_count(b, r.x, ints_of(&r.axes)), c->type);
    count = with_number(b, "Max", with_number(b, "Sub", count, correction), 0);
    if (c->outputs.count > 1)
        call_give(c, 1, apply(b, &r, "ReduceMean", r.x));
    value *result = op_div(b, squares, count);
    return c->op->detail ? op_unary(b, c->op->detail, result) : result;
}

static value *norm_of(builder *b, const reduction *r, double order)
{
    if (order == 2 && r->axes.rank > 0)
        return apply(b, r, "ReduceL2", r->x);
    value *sizes = op_unary(b, "Abs", r->x);
    if (isinf(order))
        return apply(b, r, order > 0 ? "ReduceMax" : "ReduceMin", sizes);
    if (order == 0)
        return apply(b, r, "ReduceSum", op_unary(b, "Sign", sizes));
    if (order == 1)
        return apply(b, r, "ReduceSum", sizes);
    value *sum = apply(b, r, "ReduceSum", with_number(b, "Pow", sizes, order));
    return with_number(b, "Pow", sum, 1 / order);
}

static value *norm(builder *b, call *c)
{
    reduction r = read_reduction(c, c->type);
    return norm_of(b, &r, arg_number(c, c->op->detail, 2));
}

/* With an order and two axes, it would be a matrix's norm. */
static value *norm_if_of_vectors(builder *b, call *c)
{
    reduction r = read_reduction(c, c->type);
    if (arg_is_given(c, "ord") && r.axes.rank != 1)
        return call_refuse(c, "of a matrix");
    return norm_of(b, &r, arg_number(c, "ord", 2));
}

static value *cosine_similarity(builder *b, call *c)
{
    value *pair[] = {arg_as(c, arg(c, "x1"), c->type), NULL};
    pair[1] = arg_as(c, arg(c, "x2"), c->type);
    value *dims = emit_common_shape(b, (value_list){pair, 2});
    int64_t axis = arg_axis(c, "dim", 1, c->shape.rank + 1);
    for (size_t i = 0; i < 2; i++) {
        value *x = op_binary(b, "Expand", pair[i], dims);
        value *length = emit_reduce(b, "ReduceL2", x, INTS(axis), true);
        pair[i] = op_div(b, x, with_number(b, "Max", length, arg_number(c, "eps", 1e-8)));
    }
    return emit_reduce(b, "ReduceSum", op_mul(b, pair[0], pair[1]), INTS(axis), false);
}

static value *cumulative_sum(builder *b, call *c)
{
    value *x = arg_as(c, arg_at(c, 0), roomy(c->type));
    return op_cumsum(b, x, arg_axis(c, "dim", 0, c->shape.rank));
}

static const node *best_of(builder *b, call *c, bool largest)
{
    int axis = arg_axis(c, "dim", -1, c->shape.rank);
    value *x = arg_self(c);
    x = emit_cast(b, x, roomy(x->type));
    value *count = arg_optional(c, "k", DTYPE_INT64);
    count = op_unsqueeze(b, count ? count : op_size(b, x, axis), INTS(0));
    return build_node(b, "TopK", VALUES(x, count),
                      ATTRIBUTES(INT_ATTRIBUTE("axis", axis), INT_ATTRIBUTE("largest", largest)),
                      2);
}

/* `detail` names the argument that asks for the largest first. */
static value *sort(builder *b, call *c)
{
    const node *n = best_of(b, c, arg_bool(c, c->op->detail, arg_is_given(c, "k")));
    if (!n)
        return NULL;
    call_give(c, 1, n->outputs[1]);
    return n->outputs[c->outputs.count == 1];
}

const aten_operator aten_reductions[] = {
    {"sum sum.dim_IntList", reduce, "ReduceSum"},
    {"mean mean.dim", reduce, "ReduceMean"},
    {"prod prod.dim_int", reduce, "ReduceProd"},
    {"amax max", reduce, "ReduceMax"},
    {"amin min", reduce, "ReduceMin"},
    {"logsumexp", reduce, "ReduceLogSumExp"},
    {"any any.dim any.dims", any_or_all},
    {"all all.dim all.dims", any_or_all, "all"},
    {"argmax", place_of_extreme, "Max"},
    {"argmin", place_of_extreme, "Min"},
    {"max.dim", extreme_and_place, "Max"},
    {"min.dim", extreme_and_place, "Min"},
    {"var var.dim var.correction var_mean.dim var_mean.correction", variance},
    {"std std.dim std.correction std_mean.dim std_mean.correction", variance, "Sqrt"},
    {"linalg_vector_norm", norm, "ord"},
    {"norm.Scalar norm.ScalarOpt_dim", norm, "p"},
    {"linalg_norm", norm_if_of_vectors},
    {"cosine_similarity", cosine_similarity},
    {"cumsum", cumulative_sum},
    {"topk", sort, "largest"},
    {"sort sort.stable argsort argsort.stable", sort, "descending"},
    {0},
};
