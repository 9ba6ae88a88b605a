/* Timing several files in turns, so that what else the machine does slows all alike. */
#pragma once

#include "assess/batches.h"
#include "base/progress.h"
#include "runtime/profile.h"

typedef struct runner {
    const char *path;
    batch_list batches; /* as many for each runner, and of the same samples */

    double load_seconds;
    double memory_bytes;                /* NaN if the system does not say */
    double median_seconds, p95_seconds; /* of a batch */
    double mean_seconds, samples_per_second;
    operator_times operators;
} runner;

typedef struct race {
    arena *memory;
    error *err;
    const progress *listener;
    const runtime *engine;
    size_t threads;
    size_t runs;    /* of each file; if 0, the race sets it to as many as there was time for */
    double seconds; /* then this long for each file, on average */
    runner *runners;
    size_t count;
} race;

/* Each file should have been loaded and run before, so that none pays for starting ONNX Runtime or
 * for a cold disk. No session is open afterwards. */
bool race_run(race *r);

/* After that, in sessions of their own, because the profiler slows them. */
bool race_profile(const race *r);
