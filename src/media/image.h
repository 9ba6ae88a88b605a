/* Pictures, as a model takes them. */
#pragma once

#include "base/error.h"
#include "json/json.h"

/* How a picture is resized, cropped and normalised. */
typedef struct image_format image_format;

/* From preprocessor_config.json. `model_type` picks the defaults if that names no processor, or is
 * absent. `channels` is the model's. NULL on failure. */
const image_format *image_format_read(arena *memory, json preprocessor, const char *model_type,
                                      size_t channels, error *err);

typedef struct pixels {
    float *items; /* [channels, height, width] */
    size_t channels, height, width;
} pixels;

/* Errors name the file. */
bool image_load(arena *memory, const char *path, const image_format *format, pixels *out,
                error *err);

/* Shapes and textures that depend on the seed alone, prepared like a photo. */
bool image_synthesize(arena *memory, const image_format *format, uint64_t seed, pixels *out,
                      error *err);

/* Whether a file's extension says that it is a picture. */
bool image_is_named(const char *path);
