/* The paired bootstrap: rows are drawn with replacement, and both files scored on each draw. */
#include <math.h>
#include <string.h>

#include "base/sorting.h"
#include "measure/metric.h"

enum { RESAMPLES_PER_REPORT = 20 };

/* SplitMix64. */
static uint64_t next_random(uint64_t *state)
{
    uint64_t z = *state += 0x9E3779B97F4A7C15U;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9U;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBU;
    return z ^ (z >> 31);
}

static void draw(uint64_t *state, uint32_t *weights, size_t count)
{
    memset(weights, 0, count * sizeof *weights);
    for (size_t i = 0; i < count; i++)
        weights[(next_random(state) >> 32) * count >> 32]++;
}

/* A bootstrap can only draw what it has seen: if two files agree on every row, it is sure that they
 * always will. So the draws also get a row that only one file has right, and one that only the
 * other has. With no differences among n rows, accuracy's interval is then the 3/n either way of
 * the "rule of three"; with many, the two rows hardly count. Ranks have no right and wrong. */
static bool prepare_for_draws(sheet *s, arena *memory, const metric *m, const outcome *rows,
                              size_t count, bool is_reference, error *err)
{
    if (m->kind == METRIC_SPEARMAN)
        return sheet_prepare(s, memory, m, rows, count, err);
    outcome *more = arena_new(memory, outcome, count + 2);
    if (!more)
        return fail_memory(err);
    memcpy(more, rows, count * sizeof *rows);
    double truth = rows[0].truth;
    more[count + is_reference] = (outcome){
        .guess = truth, .truth = truth, .hits = 1, .claimed = 1, .wanted = 1, .exact = true};
    more[count + !is_reference] = (outcome){.guess = NO_CLASS, .truth = truth, .wanted = 1};
    return sheet_prepare(s, memory, m, more, count + 2, err);
}

/* An interval of no width would claim a certainty that the rows cannot give. */
static void take_percentiles(double *differences, size_t count, estimate *result)
{
    if (count < RESAMPLES / 2)
        return;
    sort_doubles(differences, count);
    double low = differences[count / 40];
    double high = differences[count - 1 - count / 40];
    if (low < high) {
        result->low = low;
        result->high = high;
    }
}

static bool resample(const sheet *ours, const sheet *theirs, arena *memory,
                     const progress *listener, estimate *result, error *err)
{
    uint32_t *weights = arena_new(memory, uint32_t, ours->count);
    double *differences = arena_new(memory, double, RESAMPLES);
    if (!weights || !differences)
        return fail_memory(err);
    uint64_t state = 0;
    size_t defined = 0;
    for (size_t i = 0; i < RESAMPLES; i++) {
        if (i % RESAMPLES_PER_REPORT == 0 &&
            !progress_report(listener, PROGRESS_RESAMPLE, ours->metric->title, i, RESAMPLES, err))
            return false;
        draw(&state, weights, ours->count);
        differences[defined] = sheet_score(ours, weights) - sheet_score(theirs, weights);
        defined += !isnan(differences[defined]);
    }
    take_percentiles(differences, defined, result);
    return true;
}

static bool estimate_in(arena *memory, const metric *m, const outcome *rows,
                        const outcome *reference, size_t count, const progress *listener,
                        estimate *result, error *err)
{
    sheet ours;
    sheet theirs;
    if (!sheet_prepare(&ours, memory, m, rows, count, err))
        return false;
    result->value = sheet_score(&ours, NULL);
    if (!reference)
        return true;
    if (!sheet_prepare(&theirs, memory, m, reference, count, err))
        return false;
    result->difference = result->value - sheet_score(&theirs, NULL);
    return isnan(result->difference) ||
           (prepare_for_draws(&ours, memory, m, rows, count, false, err) &&
            prepare_for_draws(&theirs, memory, m, reference, count, true, err) &&
            resample(&ours, &theirs, memory, listener, result, err));
}

bool metric_estimate(const metric *m, const outcome *rows, const outcome *reference, size_t count,
                     const progress *listener, estimate *result, error *err)
{
    *result = (estimate){NAN, NAN, NAN, NAN};
    arena scratch = {0};
    bool ok = estimate_in(&scratch, m, rows, reference, count, listener, result, err);
    arena_free(&scratch);
    return ok;
}
