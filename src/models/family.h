/* A family builds one architecture's body from its config and weights. It knows nothing of
 * precisions, and of tasks only how its classifier differs from the others'. */
#pragma once

#include "build/weights.h"
#include "json/json.h"

/* What feeding a model needs to know. */
typedef struct text_limits {
    int64_t vocabulary;
    int64_t token_types; /* 0 if it has none */
    int64_t length;      /* the most tokens that it takes */
} text_limits;

typedef struct encoder {
    const struct family *family;
    json config;
    scope body;
    value *ids, *mask, *types; /* int64 [batch, sequence]; `types` is NULL if it has none */
} encoder;

typedef struct family {
    const char *model_type;
    const char *prefix; /* of the body's weights, in a checkpoint that has a head */

    text_limits (*limits)(json config);

    /* Refuses, in the config's document, what is not implemented. Runs before any download. */
    void (*check)(json config);

    /* The last hidden state, [batch, sequence, width]. */
    value *(*encode)(builder *b, const encoder *e);

    /* From that to [batch, labels]. */
    value *(*classify)(builder *b, const encoder *e, value *hidden, int64_t labels);

    /* Globs for the weights that may go unused: inside the body, and the heads outside it. */
    const char *const *spare_in_body;
    const char *const *heads;
} family;

/* NULL past the last. */
const family *family_at(size_t index);

/* The family that a config names, with the config checked. NULL on failure. */
const family *family_of(json config, const char *label, error *err);

extern const family family_bert, family_distilbert;
