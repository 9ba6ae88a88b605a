/* Spreading independent jobs over the processor's cores. */
#pragma once

#include <stddef.h>

#include "base/error.h"

/* `requested` if it is positive, else the number of cores that this process may use. */
size_t thread_count(int requested);

/* `worker` is below the number of threads, and 0 on the thread that called parallel_for. */
typedef bool job_function(void *context, size_t job, size_t worker, error *err);

/* Runs jobs 0 to `jobs` - 1, started in that order. After a failure no further job starts, and
 * the error is that of the earliest job that failed, whatever the timing. */
bool parallel_for(size_t threads, size_t jobs, job_function *run, void *context, error *err);
