/* Which task a checkpoint is for. Its class usually says, but classes go stale and go missing. */
#pragma once

#include "tasks/task.h"

/* Refuses a class whose forward pass cannot be known. Needs no weights, so it can come first. */
bool detect_check_class(source *s, json config);

/* `*note` is set if the weights, not the class, decided. */
const task *detect_task(const weight_index *weights, json config, const family *f,
                        const char **note);
