/* The samples that a file is tried on: texts, recordings, pictures, files of arrays, or seeded
 * inputs. For a file that was made elsewhere, see pipeline/samples.h. */
#pragma once

#include "measure/seeded.h"
#include "measure/texts.h"

typedef struct workload {
    /* Without a session. `task` is NULL unless answers can be judged. `graph` gives the original
     * names of renamed inputs and outputs, whatever the samples are. */
    task_model model;

    /* At most one of the first three has items; else the samples are seeded. */
    trial_texts texts;
    string_list files;
    input_list media; /* paths; a synthetic one has only a number, its seed */
    seeded_inputs seeded;

    size_t count;
    const char *origin; /* for people: "built-in samples", or a path */
    bool synthetic;     /* the samples are made up from random numbers */
    string_list
        pooled_outputs; /* those that have no positions, though their shape may suggest it */
} workload;

/* Whether `data` names arrays: an .npz, an .npy or a folder. */
bool workload_names_arrays(const char *data);

/* The same for a model of that modality, whose folders may hold recordings or pictures instead. */
bool workload_takes_as_arrays(modality kind, const char *data);

/* For a model whose graph is set. `data` names arrays or the model's kind of samples. With NULL,
 * the built-in texts are taken, or seeded ids if there is no tokenizer, or synthetic signals. */
bool workload_of_task_model(arena *memory, const task_model *m, const char *data,
                            const text_columns *columns, workload *w, error *err);

/* Replaces its samples with synthetic signals. Each `set` has others. */
bool workload_synthesize(arena *memory, workload *w, size_t set, error *err);

/* Reads the first file, so that one which does not fit `graph` is refused early. */
bool workload_of_arrays(arena *memory, const model *m, const char *data, workload *w, error *err);

/* See seeded_plan. */
bool workload_of_seeds(arena *memory, const model *m, const char *shapes, const session *probe,
                       workload *w, error *err);

/* The inputs for one sample, in the types that `s` takes. They are made now, in `memory`. A text is
 * alone in its batch, and unpadded unless the axes are fixed. */
bool workload_feed(const workload *w, const session *s, size_t index, arena *memory,
                   ndarray_list *inputs, error *err);

/* The same for `*count` samples from `first` on: texts of like length, or else one. */
bool workload_feed_batch(const workload *w, const session *s, size_t first, size_t *count,
                         arena *memory, ndarray_list *inputs, error *err);

/* Runs one sample alone, on `m`: the workload's model, which has a task, with a session. */
bool workload_predict(const workload *w, const task_model *m, size_t index, arena *memory,
                      prediction *p, error *err);

/* Empty unless the samples are texts. */
token_list workload_tokens(const workload *w, size_t index);

/* The text or the path that a sample was made from; NULL if there is none. */
const text_input *workload_input(const workload *w, size_t index);

/* The one of a sample's inputs that is 0 at padding and 1 elsewhere; NULL if there is none.
 * feeds.h has functions that apply it. */
const ndarray *workload_mask(const workload *w, ndarray_list inputs);

/* Drops an output's padded positions, if it has positions. `mask` may be NULL. */
bool workload_unpad(const workload *w, const ndarray *mask, arena *memory, ndarray *output,
                    error *err);
