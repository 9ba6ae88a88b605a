/* For this folder only: a loaded ONNX Runtime. */
#pragma once

#include "runtime/ort_api.h"
#include "runtime/runtime.h"

struct runtime {
    const ort_api *api;
    const char *path, *version;
    ort_env *env;
    ort_memory_info *cpu;     /* says where inputs lie */
    ort_allocator *allocator; /* not owned */
};

/* True if a call succeeded. Otherwise releases its status and records
 * "ONNX Runtime cannot <action> <subject>: <reason>". */
bool runtime_check(const runtime *engine, ort_status *status, const char *action,
                   const char *subject, error *err);

/* As session_open. Unless `prefix` is NULL, ONNX Runtime opens a file whose path starts so, and
 * writes its profile there when that is ended. */
session *session_open_profiled(arena *memory, const runtime *engine, const char *path,
                               size_t threads, const char *prefix, error *err);
bool session_end_profile(const session *model, error *err);
