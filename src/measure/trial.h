/* Running one file on all the texts, at several batch sizes and lengths. */
#pragma once

#include "base/progress.h"
#include "measure/texts.h"

typedef struct trial {
    prediction *predictions;   /* one for each text */
    ARRAY(size_t) batch_sizes; /* those that were used, rising */
    /* The relative distance between texts run alone and the same texts in a padded batch. */
    double padding_error;
    double seconds_per_text; /* the median for single texts of middling length */
} trial;

/* Progress is reported as PROGRESS_VERIFY, with `subject`. */
bool trial_run(const text_model *m, arena *memory, trial_texts texts, const char *subject,
               const progress *listener, trial *result, error *err);
