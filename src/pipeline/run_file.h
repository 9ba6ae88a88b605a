/* Loading a staged file and running it on the samples that verify. */
#pragma once

#include "pipeline/conversion.h"

/* Loads the file and runs its untimed batches on another thread, while this one goes on. Call
 * run_file_drop_all before the staged files or the runtime go away. */
void run_file_in_background(conversion *c, graph_file *f);

/* The same on this thread. */
void run_file_early(conversion *c, graph_file *f);

/* Does what is left, sets `was_run` and `trial`, and frees the session. No other file may be
 * running, since some runs are timed. Without samples the file is only loaded. Gives whether it
 * loads, and leaves its own faults in `problem`. */
bool run_file(conversion *c, graph_file *f, error *problem);

/* Stops what those two began and run_file has not finished. */
void run_file_drop_all(conversion *c);
