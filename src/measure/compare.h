/* How far two sets of predictions for the same samples lie apart. */
#pragma once

#include "measure/workload.h"

/* The relative L2 distance over real positions, for the output where it is largest.
 * Infinite if the shapes differ, or if only one side has NaN or an infinity in some place. */
double predictions_error(const prediction *actual, const prediction *expected, size_t count);

/* The mean of the task's agreement over all the samples, from 0 to 1; NaN if there is no task, or
 * it has none. The shapes must be equal. */
double predictions_agreement(const workload *w, const prediction *actual,
                             const prediction *expected, float slack);

bool predictions_finite(const prediction *predictions, size_t count);
