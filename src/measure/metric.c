#include "measure/metric.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct ranked {
    double number;
    size_t row;
} ranked;

static double weight_of(const uint32_t *weights, size_t row)
{
    return weights ? weights[row] : 1;
}

static double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : NAN;
}

static double score_sums(const sheet *s, const uint32_t *weights)
{
    double rows = 0;
    double exact = 0;
    double hits = 0;
    double claimed = 0;
    double wanted = 0;
    for (size_t i = 0; i < s->count; i++) {
        double weight = weight_of(weights, i);
        rows += weight;
        exact += weight * s->rows[i].exact;
        hits += weight * s->rows[i].hits;
        claimed += weight * s->rows[i].claimed;
        wanted += weight * s->rows[i].wanted;
    }
    if (s->metric->kind == METRIC_EXACT)
        return ratio(exact, rows);
    return s->metric->kind == METRIC_F1 ? ratio(2 * hits, claimed + wanted) : ratio(hits, wanted);
}

static double score_macro_f1(const sheet *s, const uint32_t *weights)
{
    size_t classes = s->metric->classes;
    double *hits = memset(s->scratch, 0, 2 * classes * sizeof(double));
    double *mentions = hits + classes;
    for (size_t i = 0; i < s->count; i++) {
        const outcome *row = &s->rows[i];
        double weight = weight_of(weights, i);
        hits[(size_t)row->truth] += weight * row->exact;
        mentions[(size_t)row->truth] += weight;
        if (row->guess != NO_CLASS)
            mentions[(size_t)row->guess] += weight;
    }
    double sum = 0;
    double present = 0;
    for (size_t i = 0; i < classes; i++) {
        sum += mentions[i] > 0 ? 2 * hits[i] / mentions[i] : 0;
        present += mentions[i] > 0;
    }
    return ratio(sum, present);
}

/* Gives the mean of the ranks. */
static double rank(const ranked *order, size_t count, const uint32_t *weights, double *ranks)
{
    double below = 0;
    for (size_t start = 0, end = 0; start < count; start = end) {
        double tied = 0;
        for (; end < count && order[end].number == order[start].number; end++)
            tied += weight_of(weights, order[end].row);
        for (size_t i = start; i < end; i++)
            ranks[order[i].row] = below + tied / 2;
        below += tied;
    }
    return below / 2;
}

static double score_spearman(const sheet *s, const uint32_t *weights)
{
    if (!s->by_guess)
        return NAN;
    double *guesses = s->scratch;
    double *truths = s->scratch + s->count;
    double middle = rank(s->by_guess, s->count, weights, guesses);
    rank(s->by_truth, s->count, weights, truths);
    double product = 0;
    double guess_square = 0;
    double truth_square = 0;
    for (size_t i = 0; i < s->count; i++) {
        double weight = weight_of(weights, i);
        double x = guesses[i] - middle;
        double y = truths[i] - middle;
        product += weight * x * y;
        guess_square += weight * x * x;
        truth_square += weight * y * y;
    }
    return ratio(product, sqrt(guess_square * truth_square));
}

static int by_number(const void *a, const void *b)
{
    double first = ((const ranked *)a)->number;
    double second = ((const ranked *)b)->number;
    return (first > second) - (first < second);
}

/* NaN has no rank, so a file that gives one is left without an order. */
static bool order_rows(sheet *s, arena *memory)
{
    for (size_t i = 0; i < s->count; i++) {
        if (isnan(s->rows[i].guess))
            return true;
    }
    s->by_guess = arena_new(memory, ranked, s->count);
    s->by_truth = arena_new(memory, ranked, s->count);
    s->scratch = arena_new(memory, double, 2 * s->count);
    if (!s->by_guess || !s->by_truth || !s->scratch)
        return false;
    for (size_t i = 0; i < s->count; i++) {
        s->by_guess[i] = (ranked){s->rows[i].guess, i};
        s->by_truth[i] = (ranked){s->rows[i].truth, i};
    }
    qsort(s->by_guess, s->count, sizeof(ranked), by_number);
    qsort(s->by_truth, s->count, sizeof(ranked), by_number);
    return true;
}

bool sheet_prepare(sheet *s, arena *memory, const metric *m, const outcome *rows, size_t count,
                   error *err)
{
    *s = (sheet){.metric = m, .rows = rows, .count = count};
    if (m->kind == METRIC_SPEARMAN)
        return order_rows(s, memory) || fail_memory(err);
    s->scratch = arena_new(memory, double, 2 * m->classes);
    return s->scratch || fail_memory(err);
}

double sheet_score(const sheet *s, const uint32_t *weights)
{
    if (s->metric->kind == METRIC_SPEARMAN)
        return 100 * score_spearman(s, weights);
    if (s->metric->kind == METRIC_MACRO_F1)
        return 100 * score_macro_f1(s, weights);
    return 100 * score_sums(s, weights);
}
