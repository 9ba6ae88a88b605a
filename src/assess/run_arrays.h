/* Running any graph on a file of arrays. */
#pragma once

#include "pipeline/load.h"

/* The outputs live in `memory`. Unless `output` is NULL, they are also saved there. */
bool run_arrays(arena *memory, const load_settings *settings, const char *data, const char *output,
                ndarray_list *outputs, error *err);
