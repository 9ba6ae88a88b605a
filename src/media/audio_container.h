/* What kind of recording a file holds, and whether all of it is there. Decoders read a cut file up
 * to the cut and say nothing. */
#pragma once

#include "os/file.h"

typedef struct audio_container {
    const char *name; /* of the format, for messages */
    bool mpeg;
    uint64_t start; /* past any ID3 tags */
    /* Where a streamed WAV has a placeholder for the length of its samples; otherwise 0. */
    uint64_t placeholder_at;
} audio_container;

/* Refuses a file that is empty, cut, or of a format that is not read. */
bool audio_container_read(const file *source, audio_container *out, error *err);

/* Records that the file is in no known format. */
void audio_container_refuse(const file *source, error *err);
