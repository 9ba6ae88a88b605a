/* Choosing the samples for a file that was made elsewhere. */
#pragma once

#include "base/progress.h"
#include "measure/workload.h"

/* `m` is what the file at `path` holds; it is read again later only for its original names.
 * `data` is an .npz, a folder of them, a file of texts, or NULL. Without it, a text model with a
 * tokenizer beside it gets the built-in samples, unless `shapes` is given (see axes_choose). Any
 * other gets seeded inputs, whose sizes are tried in a session that is closed again.
 * ERROR_UNSUPPORTED if the graph cannot be fed. One that cannot be loaded is no failure here. */
bool workload_open(arena *memory, const char *path, const model *m, const char *data,
                   const text_columns *columns, const char *shapes, const progress *listener,
                   workload *w, error *err);

/* A checkpoint of any class may have been exported without its head. The name of the task for such
 * a graph; NULL for any other. */
const char *task_by_outputs(const model *m);

/* As workload_open, but the tokenizer may also lie beside the file `other`. */
bool workload_open_near(arena *memory, const char *path, const char *other, const model *m,
                        const char *data, const text_columns *columns, const char *shapes,
                        const progress *listener, workload *w, error *err);

/* As workload_open, for a graph that was made from the file at `path` and cannot be run yet. Seeded
 * inputs take `usual_shapes`, unless `shapes` is given. */
bool workload_open_unwritten(arena *memory, const char *path, const model *m, const char *data,
                             const text_columns *columns, const char *shapes,
                             const char *usual_shapes, const progress *listener, workload *w,
                             error *err);
