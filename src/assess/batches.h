/* The inputs that a file is timed on. They are made beforehand, so that making them is not timed,
 * and hold nothing of the session that they were made for. */
#pragma once

#include "measure/workload.h"

typedef struct timed_batch {
    ndarray_list arrays;
    const text_input *texts; /* in their place, for a file that takes text */
    size_t samples;
} timed_batch;

typedef ARRAY(timed_batch) batch_list;

/* Where batches are made, and for what. */
typedef struct batching {
    arena *memory;
    error *err;
    const model *graph;
    const session *session;
    size_t size;   /* samples in a batch */
    size_t length; /* tokens in each text; 0 to leave them as they are */
    batch_list *made;
} batching;

/* Neighbouring texts share a batch, and the last is filled from the start. With NULL for `m`, the
 * file takes them as text. */
bool batches_of_texts(const batching *b, const task_model *m, input_list texts);

/* Each repeats one recording or picture. */
bool batches_of_media(const batching *b, const workload *w);

/* Files of arrays or seeded inputs, in the shapes that they have. */
bool batches_of_arrays(const batching *b, const workload *w);

/* The arrays that were made for another graph, under this one's names and in its types. */
bool batches_borrow(const batching *b, batch_list theirs, const model *their_graph,
                    const char *origin);

/* The one with the most elements. There must be one. */
const timed_batch *batches_largest(batch_list batches);

/* Drops the outputs. */
bool batch_run(const session *s, const timed_batch *batch, error *err);
