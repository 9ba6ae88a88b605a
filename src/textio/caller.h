/* Calling a file that takes text, and reading its outputs as a task's answers. */
#pragma once

#include "tasks/task.h"

/* Records the task, the labels and how they are scored in the model's metadata. */
bool text_file_mark(model *whole, const task_model *m, error *err);

/* `whole` may be NULL. */
bool text_file_is_marked(const model *whole);

/* From that record: all of `m` that text_file_answer needs but the session. */
bool text_file_describe(task_model *m, const model *whole, error *err);

/* One batch, in either flavour. The inputs are all texts or all pairs. */
bool text_file_run(const session *s, arena *memory, const text_input *inputs, size_t count,
                   ndarray_list *outputs, error *err);

/* Fills an answer for each input, whose arena and error are set and the same. With `all_classes`,
 * a classifier's findings do not stop at the best. */
bool text_file_answer(const task_model *m, const text_input *inputs, size_t count, bool all_classes,
                      answer *answers);

/* As a task's `answer`. Refuses what the file has no input for. */
bool text_file_ask(const task_model *m, const request *asked, answer *out);
