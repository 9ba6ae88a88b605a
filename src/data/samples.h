/* The built-in texts that conversions are verified on. */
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
