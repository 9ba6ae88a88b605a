/* The samples of a recording, a block at a time. */
#pragma once

#include "base/arena.h"

#include <stdint.h>

typedef struct audio_decoder audio_decoder;
struct audio_decoder {
    const char *path;
    int64_t rate;
    size_t channels;
    uint64_t known;    /* how many frames are sure to be there, without decoding them */
    uint64_t promised; /* how many frames the header counts; 0 if it does not */
    /* Reads up to `most` frames of interleaved channels. 0 at the end, and on failure. */
    size_t (*read)(audio_decoder *self, float *frames, size_t most, error *err);
    void *state;
};

/* Closed with the arena. Errors name the file. */
bool audio_decoder_open(arena *memory, const char *path, audio_decoder *out, error *err);
