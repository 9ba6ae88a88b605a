/* Convolutions along time, for models that cut a recording into frames. Values are
 * [batch, time, channels] unless it is said otherwise. */
#pragma once

#include "build/weights.h"

typedef struct strided_conv {
    int64_t filters, kernel, stride;
    bool has_bias;
} strided_conv;

/* Unpadded, from [batch, samples] to [batch, filters, time]. */
value *nn_waveform_conv(builder *b, scope module, value *samples, strided_conv conv);

/* Unpadded. It is built as a matrix product, which every precision has a fast kernel for. */
value *nn_strided_conv(builder *b, scope module, value *x, strided_conv conv);

/* Standardises each channel of [batch, channels, time] over time: a group norm with a group for
 * each channel. */
value *nn_channel_norm(builder *b, scope module, value *x, float epsilon);

/* Between [batch, time, channels] and [batch, channels, time]. */
value *nn_swap_channels(builder *b, value *x);

/* A convolution's filters under weight norm (Salimans and Kingma 2016), with a norm for each tap.
 * It is folded into them. `size` is [filters, channels, taps]. */
value *nn_normed_filters(builder *b, scope module, extent size);

/* float32 [batch, time]: 1 for each frame of `x` that was made of real samples alone. `mask` is
 * [batch, samples], with its padding on the right; frames are `reach` samples long and start
 * `stride` apart. */
value *nn_frame_mask(builder *b, value *mask, value *x, int64_t reach, int64_t stride);
