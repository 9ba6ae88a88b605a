/* From a checkpoint to its plain fp32 graph. */
#pragma once

#include "ir/signature.h"
#include "tasks/task.h"

typedef struct exported {
    const family *family;
    const task *task;
    bool task_was_chosen; /* by the user, not read from the checkpoint */
    json config;
    weight_index weights;
    model *model;
    uint64_t parameters;
    const char *note; /* how the task was guessed; NULL if it was not */
    bool bare;        /* an encoder with no pooling, whose padded positions some users read */
} exported;

/* Reads the config and settles the family, without fetching weights. `wanted` is the user's choice
 * of task, or NULL. Everything lives in the source's arena. */
bool export_prepare(exported *out, source *s, const task *wanted);

/* With the signature's inputs and outputs, under their original names. */
bool export_graph(exported *out, int64_t opset, const signature *wanted);
