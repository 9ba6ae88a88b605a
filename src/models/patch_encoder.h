/* For this folder only: what ViT and DINOv2 share. */
#pragma once

#include "models/transformer.h"
#include "nn/convolution.h"

typedef struct patch_encoder {
    int64_t channels, hidden, heads, layers;
    area image, patch; /* in pixels */
    area grid;         /* the patches of an image of that size */
    bool qkv_bias;
    float epsilon;
    activation *activate;
} patch_encoder;

/* The arguments are the defaults that differ between families. */
patch_encoder patch_encoder_read(json config, int64_t patch_size, double epsilon);

/* [batch, hidden, rows, columns] */
value *patch_encoder_project(builder *b, const encoder *e, const patch_encoder *p);

/* Those as a sequence, after the class token. */
value *patch_encoder_tokens(builder *b, const encoder *e, const patch_encoder *p, value *patches);

/* The table as it is stored: [1, 1 + patches, hidden]. */
value *patch_encoder_positions(builder *b, const encoder *e, const patch_encoder *p);

/* A layer's self-attention with its projections. */
value *patch_encoder_attend(builder *b, scope layer, const patch_encoder *p, value *x);
