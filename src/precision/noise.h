/* For this folder only: predicting how much rounding disturbs a product, from what was recorded of
 * its inputs and a look at its weights. */
#pragma once

#include "ir/graph.h"
#include "ir/statistics.h"
#include "precision/ranges.h"
#include "tensor/quantize.h"

typedef enum rounding {
    ROUNDING_PER_TOKEN, /* 8-bit weights, and 8-bit inputs with a scale for each token */
    ROUNDING_STATIC,    /* the same with one range for all tokens */
    ROUNDING_WEIGHTS,   /* 8-bit weights alone */
    ROUNDING_BLOCKS,    /* 4-bit weights */
    ROUNDING_NONE,
} rounding;

enum { STUDIED_COLUMNS = 32 };

/* Of a matrix as [channels, outputs]. */
typedef struct weight_study {
    size_t outputs, kept_count;
    float *peaks, *squares; /* for each channel, over all outputs */
    float *kept;            /* the weights of a few outputs, one after the other */
} weight_study;

/* What became of a product whose channels were scaled. */
typedef struct smoothing {
    const channel_hint *hints;   /* for 4-bit codes, unless it is a table */
    float error_before;          /* what its precision's would have been without the scaling */
    float errors[ROUNDING_NONE]; /* the predicted relative error of its output */
    code_range fixed; /* for all tokens in 8-bit files; a step of 0 for a scale per token */
} smoothing;

/* Gives every matrix with statistics its study. */
bool study_weights(model *m, size_t threads, error *err);

/* A channel's mean square, less most of what its mean brings. Four-bit codes cancel the
 * error that the mean causes, but other samples will have a somewhat different one. */
double channel_spread(const channel_statistics *x, size_t channel);

/* One for each channel, once the inputs are divided by `factors`. */
const channel_hint *channel_hints(arena *memory, const channel_statistics *x, const float *factors,
                                  error *err);

typedef struct noise_model {
    const channel_statistics *inputs;
    bool lopsided; /* the inputs hardly go below zero */
    size_t block_size;
    float *scratch; /* for twice as many numbers as there are channels */
} noise_model;

/* The mean squared error of one row of the product, relative to that row's own square, if each
 * input channel is divided by its factor and the weights' is multiplied by it. */
double noise_predict(const noise_model *m, rounding kind, const float *factors);
