/* Running ONNX files through ONNX Runtime, which is found and loaded only when asked for. */
#pragma once

#include "data/array.h"
#include "tokenizer/tokenizer.h"

typedef struct runtime runtime;
typedef struct session session;

/* Released with `memory`, which must outlive the sessions. When there is no ONNX Runtime, the
 * error is an ERROR_RUNTIME whose hint says how to get one. ONNXPRESS_ORT, if set, is the only
 * place looked in; search.h lists the others. Sets ORT_DISABLE_TELEMETRY=1 unless it has a value,
 * so no other thread may be using the environment during the first call. ONNX Runtime has one
 * counted OrtEnv for a process, which all engines share with the host. */
runtime *runtime_open(arena *memory, error *err);
const char *runtime_version(const runtime *engine);
const char *runtime_path(const runtime *engine);

/* Released with `memory`. A file that is refused gives an ERROR_RUNTIME. */
session *session_open(arena *memory, const runtime *engine, const char *path, size_t threads,
                      error *err);

/* What the model takes and gives: no data, and -1 for a dimension that is free. What is not a
 * tensor has DTYPE_UNKNOWN. */
ndarray_list session_inputs(const session *model);
ndarray_list session_outputs(const session *model);

/* Feeds this input in every later run, and takes it off the list of inputs. Its data is read at
 * each run, and there can be only one. */
void session_hold(session *model, ndarray input);

/* Inputs are bound by name. Gives every output, in the model's order; they live as long as
 * `memory`, which must be freed before the session's. The data of strings is a text_span for
 * each; other types without a dtype_size have none. An output that is also an input may share its
 * data. Several threads may run one session, each with its own arena. */
bool session_run(const session *model, arena *memory, ndarray_list inputs, ndarray_list *outputs,
                 error *err);
