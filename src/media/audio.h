/* Recordings, as a model takes them. */
#pragma once

#include "base/error.h"
#include "json/json.h"

enum { AUDIO_LOWEST_RATE = 1000, AUDIO_HIGHEST_RATE = 768000 };

typedef struct audio_format {
    int rate;       /* samples a second */
    bool normalize; /* to a mean of 0 and a variance of 1 */
    float padding;
} audio_format;

/* From preprocessor_config.json, which may be absent. Problems go to the document's error. */
audio_format audio_format_read(json preprocessor);

/* One channel. */
typedef struct waveform {
    float *samples;
    size_t count;
} waveform;

/* Mixed down and resampled, but not normalised. Errors name the file. */
bool audio_load(arena *memory, const char *path, int rate, waveform *out, error *err);

/* Voice-like sound that depends on the seed alone. It is no speech. */
bool audio_synthesize(arena *memory, int rate, size_t count, uint64_t seed, waveform *out,
                      error *err);

/* In place, if the format asks for it. */
void audio_normalize(const audio_format *format, waveform sound);

/* Whether a file's extension says that it is audio. */
bool audio_is_named(const char *path);
