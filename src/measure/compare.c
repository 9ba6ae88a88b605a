#include "measure/compare.h"

#include <math.h>

static bool same_number(double a, double b)
{
    return a == b || (isnan(a) && isnan(b));
}

static double output_error(const prediction *actual, const prediction *expected, size_t count,
                           size_t output)
{
    double difference = 0;
    double size = 0;
    for (size_t i = 0; i < count; i++) {
        const output_rows *ours = &actual[i].outputs[output];
        const output_rows *theirs = &expected[i].outputs[output];
        if (ours->rows != theirs->rows || ours->width != theirs->width)
            return INFINITY;
        for (size_t k = 0; k < ours->rows * ours->width; k++) {
            if (!isfinite(theirs->items[k]) && same_number(ours->items[k], theirs->items[k]))
                continue;
            double gap = (double)ours->items[k] - theirs->items[k];
            difference += gap * gap;
            size += (double)theirs->items[k] * theirs->items[k];
        }
    }
    if (!isfinite(difference))
        return INFINITY;
    return difference == 0 ? 0 : sqrt(difference / size);
}

double predictions_error(const prediction *actual, const prediction *expected, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (actual[i].count != expected->count || expected[i].count != expected->count)
            return INFINITY;
    }
    double largest = 0;
    for (size_t output = 0; output < expected->count; output++)
        largest = fmax(largest, output_error(actual, expected, count, output));
    return largest;
}

double predictions_agreement(const workload *w, const prediction *actual,
                             const prediction *expected, float slack)
{
    const task_model *m = &w->model;
    if (!m->task || !m->task->agreement)
        return NAN;
    double sum = 0;
    for (size_t i = 0; i < w->count; i++)
        sum += m->task->agreement(m, workload_tokens(w, i), &actual[i], &expected[i], slack);
    return sum / (double)w->count;
}

bool predictions_finite(const prediction *predictions, size_t count)
{
    const kernels *k = kernels_best();
    for (const prediction *p = predictions; p < predictions + count; p++) {
        for (size_t i = 0; i < p->count; i++) {
            if (!k->all_finite(p->outputs[i].items, p->outputs[i].rows * p->outputs[i].width))
                return false;
        }
    }
    return true;
}
