/* How fast several files load and run, and in how much memory. bench.c finds the files and has them
 * timed; bench_inputs.c gives all of them the same samples. */
#pragma once

#include "assess/race.h"
#include "pipeline/load.h"

typedef struct bench_settings {
    const char *const *targets; /* converted folders and .onnx files */
    size_t target_count;
    const char *precisions;    /* which files of the folders; NULL for all */
    const char *data, *shapes; /* see workload_open */
    text_columns columns;
    size_t batch_size, sequence_length; /* 0 if not asked for */
    size_t runs;                        /* 0 to go by `seconds` */
    double seconds;
    size_t threads;
    bool profile;
    progress listener;
} bench_settings;

typedef struct benched_file {
    graph_choice choice;
    const char *target;
    uint64_t bytes; /* with its external data */
    const model *graph;
    ndarray_list ports;
    bool takes_text;
    workload workload; /* empty if it takes text, or another file's synthetic inputs */
} benched_file;

typedef struct benchmark {
    arena *memory;
    error *err;
    bench_settings settings;
    ARRAY(benched_file) files;
    race race; /* with a runner for each file */

    const char *origin; /* of the samples, for people */
    bool synthetic;
    size_t batch_size; /* 0 if it varies */
} benchmark;

/* Everything lives in `memory`. */
bool bench(benchmark *b, arena *memory, const bench_settings *settings, error *err);

/* The first file's time for all runs over this one's. */
double bench_speed(const benchmark *b, size_t which);

/* docs/bench.md describes it. */
json bench_report(const benchmark *b);

/* For bench.c: makes each runner's batches in a trial session, which runs the first of them. */
bool bench_make_inputs(benchmark *b);
