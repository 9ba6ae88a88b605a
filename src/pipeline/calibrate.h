/* Running the plain graph on samples before any file is derived from it. */
#pragma once

#include "os/staging.h"
#include "pipeline/conversion.h"

/* Whether the settings ask for statistics, and a file can use them. */
bool calibration_is_wanted(const conversion *c);

/* Opens a file of samples for the plain graph; with NULL, the usual ones. */
typedef bool sample_opener(conversion *c, const char *data, workload *w, error *err);

/* Once the samples that verify are known, chooses those for calibration and repair. */
bool calibration_choose_samples(conversion *c, sample_opener *open);

/* Gives each file the graph and the plan that it is derived from. Without statistics, as for a
 * graph that cannot be run, those are the plain ones. */
bool calibrate(conversion *c, const staging *place);
