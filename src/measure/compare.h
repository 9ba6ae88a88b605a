/* How far two sets of predictions for the same texts lie apart. */
#pragma once

#include "tasks/task.h"

/* The relative L2 distance over real positions, for the output where it is largest.
 * Infinite if the shapes differ or a number is not finite. */
double predictions_error(const prediction *actual, const prediction *expected, size_t count);

/* The mean of the task's agreement, from 0 to 1; NaN if it has none. The shapes must be equal. */
double predictions_agreement(const text_model *m, const token_list *texts, const prediction *actual,
                             const prediction *expected, size_t count, float slack);

bool predictions_finite(const prediction *predictions, size_t count);
