/* A product's inputs vary mostly along a few directions. Rounding errors that cancel along those do
 * little harm, so each weight can make up for the ones before it. This is GPTQ (Frantar et al.
 * 2023) with the inputs' second moments taken as a diagonal plus a matrix of low rank, which makes
 * the cost of a weight independent of the matrix's size. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "precision/noise.h"

enum { POWER_STEPS = 24 };

typedef struct sample {
    size_t rows, channels;
    float *items; /* the kept rows, scaled and less their mean */
    double products[KEPT_ROWS][KEPT_ROWS];
} sample;

static double dot(const double *a, const double *b, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

static void multiply_rows(sample *s)
{
    for (size_t i = 0; i < s->rows; i++) {
        for (size_t j = 0; j <= i; j++) {
            double sum = 0;
            for (size_t k = 0; k < s->channels; k++)
                sum += (double)s->items[i * s->channels + k] * s->items[j * s->channels + k];
            s->products[i][j] = s->products[j][i] = sum;
        }
    }
}

/* The unit mix of rows that is longest, which is then taken out of the products. */
static void take_strongest_mix(sample *s, double *mix)
{
    double length = 0;
    for (size_t i = 0; i < s->rows; i++)
        mix[i] = s->products[i][i];
    for (int step = 0; step < POWER_STEPS; step++) {
        double next[KEPT_ROWS];
        for (size_t i = 0; i < s->rows; i++)
            next[i] = dot(s->products[i], mix, s->rows);
        length = sqrt(dot(next, next, s->rows));
        for (size_t i = 0; i < s->rows; i++)
            mix[i] = length > 1e-30 ? next[i] / length : 0;
    }
    for (size_t i = 0; i < s->rows; i++) {
        for (size_t j = 0; j < s->rows; j++)
            s->products[i][j] -= length * mix[i] * mix[j];
    }
}

/* After the first direction, which is the mean. */
static void find_directions(sample *s, channel_hint *hints)
{
    multiply_rows(s);
    for (size_t d = 1; d < HINTED_DIRECTIONS; d++) {
        double mix[KEPT_ROWS];
        take_strongest_mix(s, mix);
        for (size_t i = 0; i < s->rows; i++) {
            float share = (float)(mix[i] / sqrt((double)s->rows));
            for (size_t k = 0; k < s->channels; k++)
                hints[k].directions[d] += share * s->items[i * s->channels + k];
        }
    }
}

/* Leaves in `importance` what each channel varies by itself. A few rows overstate the directions,
 * and a channel that was quiet in them may not be so in others: hence the two floors. */
static void find_remainders(const channel_statistics *x, const float *factors, channel_hint *hints)
{
    double logarithms = 0;
    for (size_t k = 0; k < x->channels; k++) {
        double spread = channel_spread(x, k) / ((double)factors[k] * factors[k]);
        double left = spread;
        for (size_t d = 1; d < HINTED_DIRECTIONS; d++)
            left -= (double)hints[k].directions[d] * hints[k].directions[d];
        hints[k].importance = (float)fmax(left, spread / 4);
        logarithms += log(hints[k].importance + 1e-12);
    }
    float usual = (float)exp(logarithms / (double)x->channels);
    for (size_t k = 0; k < x->channels; k++)
        hints[k].importance += usual / 2;
}

/* From the last channel back, `cost` weighs an error along the directions once the later channels
 * have done their best against it. */
static void find_gains(channel_hint *hints, size_t channels)
{
    double cost[HINTED_DIRECTIONS][HINTED_DIRECTIONS] = {0};
    for (size_t d = 0; d < HINTED_DIRECTIONS; d++)
        cost[d][d] = 1;
    for (size_t k = channels; k-- > 0;) {
        double along[HINTED_DIRECTIONS];
        double pull[HINTED_DIRECTIONS];
        for (size_t d = 0; d < HINTED_DIRECTIONS; d++)
            along[d] = hints[k].directions[d];
        for (size_t d = 0; d < HINTED_DIRECTIONS; d++)
            pull[d] = dot(cost[d], along, HINTED_DIRECTIONS);
        double total = hints[k].importance + fmax(dot(along, pull, HINTED_DIRECTIONS), 0);
        hints[k].importance = (float)total;
        for (size_t d = 0; d < HINTED_DIRECTIONS; d++) {
            hints[k].gains[d] = (float)(pull[d] / total);
            for (size_t e = 0; e < HINTED_DIRECTIONS; e++)
                cost[d][e] -= pull[d] * pull[e] / total;
        }
    }
}

const channel_hint *channel_hints(arena *memory, const channel_statistics *x, const float *factors,
                                  error *err)
{
    channel_hint *hints = arena_new(memory, channel_hint, x->channels);
    sample s = {min_size(x->rows, KEPT_ROWS), x->channels};
    s.items = calloc(s.rows * s.channels, sizeof(float));
    if (!hints || !s.items) {
        free(s.items);
        return no_memory(err);
    }
    for (size_t k = 0; k < x->channels; k++) {
        float mean = (float)(x->sums[k] / (double)x->rows);
        hints[k].directions[0] = mean / factors[k];
        for (size_t i = 0; i < s.rows; i++)
            s.items[i * s.channels + k] = (x->kept[i * x->channels + k] - mean) / factors[k];
    }
    find_directions(&s, hints);
    free(s.items);
    find_remainders(x, factors, hints);
    find_gains(hints, x->channels);
    return hints;
}
