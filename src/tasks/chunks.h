/* Running a recording of any length. */
#pragma once

#include "tasks/media.h"

/* As media_predict, but sound beyond media_longest is run in overlapping chunks. Their frames are
 * joined; an output with one row is their mean, weighted by the time that each stands for. */
bool chunks_predict(const task_model *m, arena *memory, const media_sample *item, prediction *p,
                    error *err);
