/* Arithmetic, comparison, logic and casts. A float32 is computed as a double and then rounded. */
#include <math.h>
#include <string.h>

#include "base/checked.h"
#include "base/text.h"
#include "ops/evaluate_parts.h"

static double negate(double x)
{
    return -x;
}

static double sign(double x)
{
    return isnan(x) ? x : (x > 0) - (x < 0);
}

static double relu(double x)
{
    return x < 0 ? 0 : x;
}

static double reciprocal(double x)
{
    return 1 / x;
}

static double sigmoid(double x)
{
    return 1 / (1 + exp(-x));
}

static const struct {
    const char *op;
    double (*apply)(double x);
} functions[] = {
    {"Abs", fabs},  {"Ceil", ceil},       {"Cos", cos},
    {"Erf", erf},   {"Exp", exp},         {"Floor", floor},
    {"Log", log},   {"Neg", negate},      {"Reciprocal", reciprocal},
    {"Relu", relu}, {"Round", nearbyint}, {"Sigmoid", sigmoid},
    {"Sign", sign}, {"Sin", sin},         {"Sqrt", sqrt},
    {"Tanh", tanh},
};

static bool evaluate_function(evaluation *e, double (*apply)(double x))
{
    const array *x = &e->inputs[0];
    if (!evaluation_start(e, x->type, x->size))
        return false;
    for (size_t i = 0; i < x->count; i++)
        evaluation_put(e, i, (element){.real = apply(array_get(x, i).real)});
    return true;
}

static int64_t whole_function(const char *op, int64_t x)
{
    int64_t negated = (int64_t)(0 - (uint64_t)x);
    if (text_equal(op, "Not"))
        return !x;
    if (text_equal(op, "Sign"))
        return (x > 0) - (x < 0);
    return text_equal(op, "Neg") || x < 0 ? negated : x;
}

static bool evaluate_whole_function(evaluation *e)
{
    const array *x = &e->inputs[0];
    if (!dtype_is_whole(x->type) || !evaluation_start(e, x->type, x->size))
        return false;
    for (size_t i = 0; i < x->count; i++)
        evaluation_put(e, i,
                       (element){.whole = whole_function(e->node->op, array_get(x, i).whole)});
    return true;
}

/* What a float beyond an integer type's range becomes depends on the processor. */
static bool fits(double x, dtype type)
{
    bool is_unsigned = type == DTYPE_UINT8 || type == DTYPE_UINT16 || type == DTYPE_UINT32;
    double limit = ldexp(1, (int)dtype_bits(type) - !is_unsigned);
    return x < limit && trunc(x) >= (is_unsigned ? 0 : -limit);
}

static bool convert(element *x, dtype from, dtype to)
{
    if (to == DTYPE_BOOL) {
        x->whole = x->whole != 0 || x->real != 0;
    } else if (dtype_is_whole(from)) {
        x->real = to == DTYPE_FLOAT32 ? (double)(float)x->whole : (double)x->whole;
    } else if (dtype_is_whole(to)) {
        if (!fits(x->real, to))
            return false;
        x->whole = (int64_t)x->real;
    }
    return true;
}

static bool evaluate_cast(evaluation *e)
{
    const array *x = &e->inputs[0];
    dtype to = (dtype)node_int(e->node, "to", DTYPE_UNKNOWN);
    if (!(dtype_is_real(to) || dtype_is_whole(to)) || !evaluation_start(e, to, x->size))
        return false;
    for (size_t i = 0; i < x->count; i++) {
        element item = array_get(x, i);
        if (!convert(&item, x->type, to))
            return false;
        evaluation_put(e, i, item);
    }
    return true;
}

static bool combine_reals(const char *op, double x, double y, double *result)
{
    if (text_in(op, TEXTS("Add", "Sum")))
        *result = x + y;
    else if (text_equal(op, "Sub"))
        *result = x - y;
    else if (text_equal(op, "Mul"))
        *result = x * y;
    else if (text_equal(op, "Div"))
        *result = x / y;
    else if (text_equal(op, "Pow"))
        *result = pow(x, y);
    else if (text_equal(op, "Fmod"))
        *result = fmod(x, y);
    else if (text_in(op, TEXTS("Max", "Min")) && !isnan(x) && !isnan(y))
        *result = (x > y) == text_equal(op, "Max") ? x : y;
    else
        return false;
    return true;
}

/* ONNX Runtime takes these through doubles, so only what a double holds exactly is certain. */
static bool is_exact(double x)
{
    return fabs(x) < 0x1p53;
}

static bool divide_wholes(const char *op, int64_t x, int64_t y, int64_t *result)
{
    if (y == 0 || (y == -1 && (x == INT64_MIN || x == INT32_MIN)))
        return false;
    *result = text_equal(op, "Div") ? x / y : x % y;
    if (text_equal(op, "Mod") && *result != 0 && (*result < 0) != (y < 0))
        *result += y;
    return !text_equal(op, "Fmod") || (is_exact((double)x) && is_exact((double)y));
}

static bool combine_wholes(const char *op, int64_t x, int64_t y, int64_t *result)
{
    if (text_in(op, TEXTS("Div", "Mod", "Fmod")))
        return divide_wholes(op, x, y, result);
    if (text_equal(op, "Add"))
        *result = (int64_t)((uint64_t)x + (uint64_t)y);
    else if (text_equal(op, "Sub"))
        *result = (int64_t)((uint64_t)x - (uint64_t)y);
    else if (text_in(op, TEXTS("Mul", "And")))
        *result = (int64_t)((uint64_t)x * (uint64_t)y);
    else if (text_in(op, TEXTS("Max", "Min", "Or")))
        *result = (x < y) == text_equal(op, "Min") ? x : y;
    else if (text_equal(op, "Xor"))
        *result = x != y;
    else if (text_equal(op, "Pow") && y >= 0 && fits(pow((double)x, (double)y), DTYPE_INT32))
        *result = llround(pow((double)x, (double)y));
    else
        return false;
    return true;
}

static bool is_comparison(const char *op)
{
    return text_in(op, TEXTS("Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual"));
}

static bool compare(const char *op, element x, element y)
{
    if (x.real == y.real && x.whole == y.whole)
        return text_ends_with(op, "Equal");
    if (text_starts_with(op, "Less"))
        return x.real < y.real || x.whole < y.whole;
    return text_starts_with(op, "Greater") && (x.real > y.real || x.whole > y.whole);
}

bool element_combine(const char *op, bool real, element x, element y, element *result)
{
    *result = (element){0};
    return real ? combine_reals(op, x.real, y.real, &result->real)
                : combine_wholes(op, x.whole, y.whole, &result->whole);
}

static bool combine_arrays(evaluation *e, const char *op, array x, const array *y)
{
    bool real = dtype_is_real(x.type);
    bool compares = is_comparison(op);
    bool whole_power = y && real && text_equal(op, "Pow") && dtype_is_whole(y->type);
    extent size = x.size;
    if (!y || (y->type != x.type && !whole_power) || !extent_broadcast(&size, y->size) ||
        !evaluation_start(e, compares ? DTYPE_BOOL : x.type, size))
        return false;
    extent x_steps = broadcast_steps(x.size, size);
    extent y_steps = broadcast_steps(y->size, size);
    for (size_t i = 0; i < e->result.count; i++) {
        element left = array_get(&x, (size_t)strided_offset(i, &size, &x_steps));
        element right = array_get(y, (size_t)strided_offset(i, &size, &y_steps));
        element result = {0};
        if (whole_power)
            right.real = (double)right.whole;
        if (compares)
            result.whole = compare(op, left, right);
        else if (!element_combine(op, real, left, right, &result))
            return false;
        evaluation_put(e, i, result);
    }
    return true;
}

/* From left to right, as Sum, Max and Min take any number of inputs. */
static bool combine_inputs(evaluation *e)
{
    const char *op = node_int(e->node, "fmod", 0) ? "Fmod" : e->node->op;
    bool ok = e->input_count >= 2;
    for (size_t i = 1; ok && i < e->input_count; i++)
        ok = combine_arrays(e, op, i == 1 ? e->inputs[0] : e->result, evaluation_input(e, i));
    return ok;
}

static bool evaluate_clip(evaluation *e)
{
    const array *low = evaluation_input(e, 1);
    const array *high = evaluation_input(e, 2);
    if ((!low && !high) || (low && low->size.rank > 0) || (high && high->size.rank > 0))
        return false;
    return (!low || combine_arrays(e, "Max", e->inputs[0], low)) &&
           (!high || combine_arrays(e, "Min", low ? e->result : e->inputs[0], high));
}

bool evaluate_elementwise(evaluation *e)
{
    const char *op = e->node->op;
    bool real = dtype_is_real(e->inputs[0].type);
    if (!real && !dtype_is_whole(e->inputs[0].type))
        return false;
    for (size_t i = 0; real && i < COUNT_OF(functions); i++) {
        if (text_equal(op, functions[i].op))
            return evaluate_function(e, functions[i].apply);
    }
    if (text_in(op, TEXTS("Abs", "Neg", "Not", "Sign")))
        return evaluate_whole_function(e);
    if (text_equal(op, "Cast"))
        return evaluate_cast(e);
    if (text_equal(op, "Clip"))
        return evaluate_clip(e);
    return (is_comparison(op) || text_in(op, TEXTS("Add", "Sub", "Mul", "Div", "Mod", "Pow", "Max",
                                                   "Min", "Sum", "And", "Or", "Xor"))) &&
           combine_inputs(e);
}
