/* Adding one row of a value to its running statistics. Rows must be finite. */
#pragma once

#include "base/arena.h"
#include "ir/statistics.h"

/* NULL when memory runs out. */
channel_statistics *channels_new(arena *memory, size_t channels);
void channels_add(channel_statistics *totals, const float *row);

/* Start from zeros. */
void histogram_add(histogram *totals, const float *row, size_t count);
