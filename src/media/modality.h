/* What a model takes. */
#pragma once

typedef enum modality { MODALITY_TEXT, MODALITY_AUDIO, MODALITY_IMAGE } modality;

/* "text", "audio" or "images". */
static inline const char *modality_name(modality kind)
{
    return kind == MODALITY_TEXT ? "text" : kind == MODALITY_AUDIO ? "audio" : "images";
}
