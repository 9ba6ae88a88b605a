/* Opening a converted model, or a checkpoint's tokenizer, for use. */
#pragma once

#include "base/progress.h"
#include "tasks/task.h"

typedef struct load_settings {
    const char *target;    /* a converted folder or an .onnx file */
    const char *precision; /* NULL for the most exact one that the folder has */
    const char *task;      /* NULL for the one that it was converted for */
    size_t threads;
    progress listener;
} load_settings;

/* The file that the target and the precision name. NULL on failure. */
const char *load_graph_path(arena *memory, const load_settings *settings, error *err);

typedef struct graph_choice {
    const char *path;
    const char *name;      /* for people: inside the folder, if the target is one */
    const char *precision; /* NULL if the target is a file */
} graph_choice;

typedef ARRAY(graph_choice) graph_choices;

/* A folder's most exact file, and then the others that `precision` lists: all, if it is NULL. */
bool load_graph_choices(arena *memory, const load_settings *settings, graph_choices *graphs,
                        error *err);

/* Finds ONNX Runtime too. Released with `memory`; NULL on failure. */
const session *load_session(arena *memory, const char *path, const load_settings *settings,
                            error *err);

/* The model lives in `memory`. Its file may be one that takes text. */
bool load_task_model(task_model *m, arena *memory, const load_settings *settings, error *err);

/* As the task's `answer`, for either kind of file. */
bool load_answer(const task_model *m, const request *asked, answer *out);

/* The two halves of loading, for several files of one model that take token ids. */
bool load_target_description(task_model *m, arena *memory, const load_settings *settings,
                             error *err);
bool load_graph(task_model *m, arena *memory, const char *path, const load_settings *settings,
                error *err);

/* Only the task and the labels, for a model of any family. Leaves `m` alone if nothing names the
 * task. */
bool load_target_labels(task_model *m, arena *memory, const load_settings *settings, error *err);

/* What a folder's config.json and report.json say: all of the model but its graph and session.
 * With NULL for `words`, the tokenizer is loaded; `wanted_task` may be NULL too. Errors go to the
 * source. */
bool load_description(task_model *m, source *s, const tokenizer *words, const char *wanted_task);

/* The same for a hub id too, and for a family that cannot be converted. */
bool load_description_of_any(task_model *m, source *s, const char *wanted_task);

/* NULL, without an error, for a family or a setting that cannot be converted. */
const family *load_family_if_usable(json config, source *s);

/* The folder with the side files of a graph: its own, or the one above. NULL on failure. */
const char *load_folder_of_graph(arena *memory, const char *path, error *err);

/* `name` is a folder or a hub id. Fetches no weights. */
const tokenizer *load_tokenizer(arena *memory, const char *name, const progress *listener,
                                error *err);
