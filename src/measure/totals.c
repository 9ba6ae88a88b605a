#include "measure/totals.h"

#include <math.h>
#include <string.h>

#include "base/checked.h"
#include "tensor/kernels.h"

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

/* The pixels of a picture are much alike, so however many it has it counts as a few rows. Zeros are
 * left out: a ReLU gives many, and every range has them exactly. */
void histogram_add_sample(histogram *totals, const float *items, size_t count)
{
    enum { PIECE = 1024, ROWS_PER_SAMPLE = 4 };
    uint64_t rows = totals->rows;
    float piece[PIECE] = {0};
    for (size_t done = 0; done < count; done += PIECE) {
        size_t kept = 0;
        for (size_t i = done; i < min_size(done + PIECE, count); i++) {
            piece[kept] = items[i];
            kept += items[i] != 0;
        }
        if (kept > 0)
            histogram_add(totals, piece, kept);
    }
    totals->rows = rows + ROWS_PER_SAMPLE;
}

plane_statistics *planes_new(arena *memory, size_t channels)
{
    plane_statistics made = {channels, 0, arena_new(memory, plane_totals, channels)};
    return made.items ? arena_copy(memory, &made, sizeof made) : NULL;
}

void planes_add(plane_statistics *totals, const float *items, size_t area)
{
    const kernels *k = kernels_best();
    for (size_t c = 0; c < totals->channels; c++, items += area) {
        double sum = 0;
        double squares = 0;
        for (size_t i = 0; i < area; i++) {
            sum += items[i];
            squares += (double)items[i] * items[i];
        }
        plane_totals *p = &totals->items[c];
        p->peak = fmax(p->peak, k->peak(items, area));
        p->means += sum / (double)area;
        p->squares += squares / (double)area;
    }
    totals->samples++;
}
