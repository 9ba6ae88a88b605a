/* Adding one row of a value to its running statistics. Rows must be finite. */
#pragma once

#include "base/arena.h"
#include "ir/statistics.h"

/* NULL when memory runs out. */
channel_statistics *channels_new(arena *memory, size_t channels);
void channels_add(channel_statistics *totals, const float *row);

/* Start from zeros. */
void histogram_add(histogram *totals, const float *row, size_t count);

/* Adds all the channels of one sample of a convolution's input or output. */
void histogram_add_sample(histogram *totals, const float *items, size_t count);

/* NULL when memory runs out. */
plane_statistics *planes_new(arena *memory, size_t channels);

/* Adds one sample, whose channels come one after the other with `area` elements each. */
void planes_add(plane_statistics *totals, const float *items, size_t area);
