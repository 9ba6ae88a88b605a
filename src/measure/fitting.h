/* The samples that calibration and repair are fitted to, kept apart from those that verify. */
#pragma once

#include "measure/workload.h"

typedef enum fitting { FITTING_CALIBRATION, FITTING_REPAIR } fitting;

/* Other samples of the kind of `usual`, which are built in or seeded. */
bool workload_for_fitting(arena *memory, const workload *usual, fitting purpose, workload *w,
                          error *err);

/* At most `count` of the samples, evenly spread. */
bool workload_spread(arena *memory, const workload *all, size_t count, workload *w, error *err);

/* As many of them as are quick to run, and are still of some variety. */
bool workload_handful(arena *memory, const workload *all, workload *w, error *err);

typedef enum overlap { OVERLAP_NONE, OVERLAP_DROPPED, OVERLAP_SPLIT, OVERLAP_LEFT } overlap;

/* Takes the samples that both have out of `fitted`. If that would leave none, each keeps every
 * other one; a single sample is left in both. */
bool workloads_part(arena *memory, workload *fitted, workload *judging, overlap *found, error *err);
