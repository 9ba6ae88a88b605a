/* The built-in texts. Verification, calibration and repair each have their own, so that a verdict
 * rests on texts that did not shape the file. */
#pragma once

#include <stddef.h>

typedef struct sample {
    const char *text;
    const char *pair; /* NULL for a single text */
} sample;

typedef struct sample_list {
    const sample *items;
    size_t count;
} sample_list;

/* Opinions, requests and statements; some are pairs and a few are long. */
sample_list samples_general(void);

/* Sentences rich in people, places and organisations; some are pairs and a few are long. */
sample_list samples_entities(void);

/* A question, paired with a passage that answers it; a few passages are long. */
sample_list samples_questions(void);

/* For recording activations: a little of every kind of text, and a quarter pairs. */
sample_list samples_calibration(void);
sample_list samples_calibration_questions(void);

/* For ranking layers and trying repairs: short texts, many of which leave a model in doubt. */
sample_list samples_repair(void);
sample_list samples_repair_questions(void);
