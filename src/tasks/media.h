/* Feeding recordings and pictures to a model's file. Each runs alone, since padding would change
 * the results of most audio models. */
#pragma once

#include "tasks/predict.h"

/* One of the two is filled, as the model's modality says. */
typedef struct media_sample {
    waveform sound; /* not normalised */
    pixels picture;
} media_sample;

/* Reads preprocessor_config.json into the model, whose modality and limits are set. */
bool media_describe(task_model *m, source *s, const char *model_type);

/* The graph's input_values or pixel_values, by its original name; NULL if it has none. */
const value *media_input(const model *g, modality kind);

/* Refuses, by its path, a sample that the model cannot take, such as too short a recording. */
bool media_load(const task_model *m, arena *memory, const char *path, media_sample *item,
                error *err);

bool media_synthesize(const task_model *m, arena *memory, uint64_t seed, media_sample *item,
                      error *err);

/* The most samples of sound that are run at once: a fixed axis's, or else half a minute's. */
size_t media_longest(const task_model *m);

/* The inputs of the model's session. Sound is cut to media_longest, normalised, and padded if its
 * axis is fixed. A fixed batch repeats the sample. */
bool media_feed(const task_model *m, arena *memory, const media_sample *item, ndarray_list *inputs,
                error *err);

/* Runs those. An output has a row for each real frame or patch, or else one row. */
bool media_predict(const task_model *m, arena *memory, const media_sample *item, prediction *p,
                   error *err);
