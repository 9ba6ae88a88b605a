/* Running one file on all the samples; with a task, at several batch sizes. */
#pragma once

#include "base/progress.h"
#include "measure/workload.h"

typedef struct trial {
    prediction *predictions;   /* one for each sample */
    ARRAY(size_t) batch_sizes; /* those that were used, rising; none without a task */
    /* The relative distance between texts run alone and the same texts in a padded batch.
     * 0 without a task. */
    double padding_error;
    double seconds_per_sample; /* the median; with a task, for single texts of middling length */
} trial;

/* A trial has two halves. The first runs the batches that are not timed, so other work may go on
 * beside it, and the second runs the rest.
 * Without a task, a prediction holds every numeric output, as floats and without padding.
 * Progress is reported as PROGRESS_VERIFY, with `subject`. */
bool trial_start(const workload *w, const session *s, arena *memory, const char *subject,
                 const progress *listener, trial *result, error *err);
bool trial_finish(const workload *w, const session *s, arena *memory, const char *subject,
                  const progress *listener, trial *result, error *err);

/* Only the predictions, in `memory`. NULL on failure. */
const prediction *trial_predict(const workload *w, const session *s, arena *memory, error *err);
