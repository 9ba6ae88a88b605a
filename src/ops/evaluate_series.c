/* Ranges and reductions. */
#include <math.h>

#include "base/checked.h"
#include "base/text.h"
#include "ops/evaluate_parts.h"

static bool evaluate_range(evaluation *e)
{
    dtype type = e->inputs[0].type;
    bool real = dtype_is_real(type);
    element given[3]; /* start, limit, step */
    for (size_t i = 0; i < COUNT_OF(given); i++) {
        const array *a = evaluation_input(e, i);
        if (!a || a->count != 1 || a->type != type)
            return false;
        given[i] = array_get(a, 0);
    }
    double span =
        real ? given[1].real - given[0].real : (double)given[1].whole - (double)given[0].whole;
    if (type == DTYPE_FLOAT32)
        span = (float)span;
    double count = ceil(span / (real ? given[2].real : (double)given[2].whole));
    bool exact = fabs((double)given[0].whole) < 0x1p52 && fabs((double)given[1].whole) < 0x1p52;
    if (!exact || !isfinite(count) || count > (double)e->most_bytes ||
        !evaluation_start(e, type, EXTENT((int64_t)fmax(count, 0))))
        return false;
    /* ONNX Runtime adds the step again and again, rounding each time. */
    element next = given[0];
    for (size_t i = 0; i < e->result.count; i++) {
        evaluation_put(e, i, next);
        element_combine("Add", real, array_get(&e->result, i), given[2], &next);
    }
    return true;
}

typedef struct reduction {
    const char *op, *combine;
    bool squares, averages, roots;
} reduction;

static const reduction reductions[] = {
    {"ReduceL2", "Add", .squares = true, .roots = true},
    {"ReduceMax", "Max"},
    {"ReduceMean", "Add", .averages = true},
    {"ReduceMin", "Min"},
    {"ReduceProd", "Mul"},
    {"ReduceSum", "Add"},
    {"ReduceSumSquare", "Add", .squares = true},
};

/* `run` has the reduced axes' sizes and 1 for the others, and starts at `start`. */
static bool reduce_run(const reduction *r, const array *x, int64_t start, extent run, size_t count,
                       element *total)
{
    bool real = dtype_is_real(x->type);
    extent steps = broadcast_steps(x->size, x->size);
    for (size_t i = 0; i < count; i++) {
        element item = array_get(x, (size_t)(start + strided_offset(i, &run, &steps)));
        if (r->squares)
            element_combine("Mul", real, item, item, &item);
        if (i == 0)
            *total = item;
        else if (!element_combine(r->combine, real, *total, item, total))
            return false;
    }
    if (r->averages)
        total->real /= (double)count;
    if (r->roots)
        total->real = sqrt(total->real);
    return true;
}

static bool evaluate_reduction(evaluation *e, const reduction *r)
{
    const array *x = &e->inputs[0];
    bool reduced[MAX_RANK];
    if (x->count == 0 || ((r->averages || r->roots) && !dtype_is_real(x->type)) ||
        !evaluate_reduced_axes(e->node, x->size.rank, reduced))
        return false;
    extent kept = x->size;
    extent run = x->size;
    extent size = {0};
    for (int i = 0; i < x->size.rank; i++) {
        (reduced[i] ? &kept : &run)->dims[i] = 1;
        if (!reduced[i] || node_int(e->node, "keepdims", 1))
            size.dims[size.rank++] = kept.dims[i];
    }
    if (!evaluation_start(e, x->type, size))
        return false;
    extent steps = broadcast_steps(x->size, x->size);
    for (size_t i = 0; i < e->result.count; i++) {
        element total = {0};
        if (!reduce_run(r, x, strided_offset(i, &kept, &steps), run, x->count / e->result.count,
                        &total))
            return false;
        evaluation_put(e, i, total);
    }
    return true;
}

bool evaluate_series(evaluation *e)
{
    if (!dtype_is_real(e->inputs[0].type) && !dtype_is_whole(e->inputs[0].type))
        return false;
    for (size_t i = 0; i < COUNT_OF(reductions); i++) {
        if (text_equal(e->node->op, reductions[i].op))
            return evaluate_reduction(e, &reductions[i]);
    }
    return text_equal(e->node->op, "Range") && evaluate_range(e);
}
