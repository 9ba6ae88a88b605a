/* For wav2vec2.c only: the convolutions that turn samples into frames. */
#pragma once

#include "models/family.h"
#include "nn/activation.h"
#include "nn/frames.h"

enum { MOST_FEATURE_CONVS = 16 };

typedef struct feature_encoder {
    strided_conv convs[MOST_FEATURE_CONVS];
    size_t count;
    bool norms_each; /* a layer norm after each, in place of a group norm after the first */
    activation *activate;
    int64_t reach, stride; /* of a frame, in samples */
} feature_encoder;

feature_encoder feature_encoder_read(json config);

/* [batch, frames, channels]. */
value *feature_encoder_build(builder *b, const encoder *e, const feature_encoder *f);
