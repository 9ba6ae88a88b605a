#include "measure/totals.h"

#include <math.h>
#include <string.h>

channel_statistics *channels_new(arena *memory, size_t channels)
{
    channel_statistics *totals = arena_new(memory, channel_statistics, 1);
    float *floats = arena_alloc(memory, channels, (KEPT_ROWS + 2) * sizeof(float));
    double *sums = arena_alloc(memory, channels, 2 * sizeof(double));
    if (!totals || !floats || !sums)
        return NULL;
    *totals = (channel_statistics){.channels = channels,
                                   .lowest = floats,
                                   .highest = floats + channels,
                                   .sums = sums,
                                   .squares = sums + channels,
                                   .kept = floats + 2 * channels};
    return totals;
}

/* Reservoir sampling, with a hash of the row's number for chance. Every matrix keeps the same. */
static uint64_t place_for(uint64_t row)
{
    uint64_t bits = (row + 1) * 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 31) * 0xBF58476D1CE4E5B9U;
    return row < KEPT_ROWS ? row : (bits >> 16) % (row + 1);
}

void channels_add(channel_statistics *totals, const float *row)
{
    float *lowest = totals->lowest;
    float *highest = totals->highest;
    for (size_t k = 0; k < totals->channels; k++) {
        lowest[k] = row[k] < lowest[k] ? row[k] : lowest[k];
        highest[k] = row[k] > highest[k] ? row[k] : highest[k];
    }
    for (size_t k = 0; k < totals->channels; k++) {
        totals->sums[k] += row[k];
        totals->squares[k] += (double)row[k] * row[k];
    }
    uint64_t place = place_for(totals->rows++);
    if (place < KEPT_ROWS)
        memcpy(totals->kept + place * totals->channels, row, totals->channels * sizeof(float));
}

/* Neighbouring bins merge towards the middle, so nothing has to be seen again. */
static void double_reach(histogram *totals)
{
    enum { MIDDLE = HISTOGRAM_BINS / 2 };
    uint64_t *counts = totals->counts;
    for (size_t i = 0; i < MIDDLE; i++) {
        bool inner = i < MIDDLE / 2;
        counts[MIDDLE + i] = inner ? counts[MIDDLE + 2 * i] + counts[MIDDLE + 2 * i + 1] : 0;
        counts[MIDDLE - 1 - i] =
            inner ? counts[MIDDLE - 1 - 2 * i] + counts[MIDDLE - 2 - 2 * i] : 0;
    }
    totals->reach *= 2;
}

void histogram_add(histogram *totals, const float *row, size_t count)
{
    for (size_t k = 0; k < count; k++) {
        totals->lowest = row[k] < totals->lowest ? row[k] : totals->lowest;
        totals->highest = row[k] > totals->highest ? row[k] : totals->highest;
    }
    totals->rows++;
    float peak = fmaxf(-totals->lowest, totals->highest);
    if (totals->reach == 0)
        totals->reach = fmaxf(peak, 1e-20F);
    while (totals->reach < peak)
        double_reach(totals);
    float per_unit = HISTOGRAM_BINS / 2.0F / totals->reach;
    for (size_t k = 0; k < count; k++) {
        int bin = (int)(row[k] * per_unit + HISTOGRAM_BINS / 2.0F);
        totals->counts[bin < HISTOGRAM_BINS ? bin : HISTOGRAM_BINS - 1]++;
    }
}
