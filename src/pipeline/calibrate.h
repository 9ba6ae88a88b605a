/* Running the plain graph on samples before any file is derived from it. */
#pragma once

#include "os/staging.h"
#include "pipeline/conversion.h"

/* Whether the settings ask for statistics, and a file can use them. */
bool calibration_is_wanted(const conversion *c);

/* Gives the plain graph's values their statistics. A graph that cannot be run goes without, and
 * the user is told. */
bool calibrate(conversion *c, const staging *place);
