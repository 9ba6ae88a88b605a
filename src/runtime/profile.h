/* Where a session's time goes, by ONNX Runtime's own profiler. */
#pragma once

#include "os/file.h"
#include "runtime/runtime.h"

typedef struct profiler {
    session *session;
    const file *log;
} profiler;

/* For one run, on average. An If or a Loop is not charged for the nodes inside it. */
typedef struct operator_time {
    const char *name; /* as it runs, after ONNX Runtime's own fusions */
    double calls, seconds;
    double percent; /* of all operators' time */
} operator_time;

typedef ARRAY(operator_time) operator_times;

/* As session_open. The profiler's file has no name any more when this returns. */
bool profiler_open(profiler *p, arena *memory, const runtime *engine, const char *path,
                   size_t threads, error *err);

/* After a run to warm up and `runs` more, which are counted. The slowest operator comes first. */
bool profiler_finish(const profiler *p, size_t runs, arena *memory, operator_times *times,
                     error *err);
