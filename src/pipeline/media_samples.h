/* The samples for a graph that was made elsewhere and takes sound or pictures. */
#pragma once

#include "measure/workload.h"

/* By the names of its inputs. Text stands for anything else. */
modality graph_modality(const model *g);

/* `path` is the graph's. ERROR_NOT_FOUND unless a preprocessor's settings lie beside it or in the
 * folder above. `data` is as for workload_of_task_model. */
bool media_samples_open(arena *memory, const char *path, const model *g, const char *data,
                        const text_columns *columns, workload *w, error *err);
