/* What a graph's values held when it was run on samples. Clones share these, and a pass hands them
 * on to the value that takes over. Each part is there only if it was asked for. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { KEPT_ROWS = 64, HISTOGRAM_BINS = 4096 };

/* Of the rows that a matrix of weights was multiplied with, padding left out. */
typedef struct channel_statistics {
    size_t channels;
    uint64_t rows;
    float *lowest, *highest;
    double *sums, *squares; /* over the rows */
    float *kept;            /* up to KEPT_ROWS rows, drawn evenly from all */
    /* What precision/ finds out about the weights, once for all files. */
    struct weight_study *study;
} channel_statistics;

/* Of one channel of a convolution's input. Each sample adds its mean and its mean square. */
typedef struct plane_totals {
    double peak, means, squares;
} plane_totals;

typedef struct plane_statistics {
    size_t channels;
    uint64_t samples;
    plane_totals *items;
} plane_statistics;

/* Of a value's elements, padding left out. The bins divide -reach to reach evenly. */
typedef struct histogram {
    float reach, lowest, highest;
    uint64_t rows;
    uint64_t counts[HISTOGRAM_BINS];
} histogram;

typedef struct value_statistics {
    float peak; /* the largest magnitude, padding included; infinite if one was not finite */
    histogram *histogram;
    plane_statistics *planes;
    channel_statistics *inputs;       /* for a matrix of weights */
    const struct smoothing *smoothed; /* likewise, once its channels have been scaled */
} value_statistics;
