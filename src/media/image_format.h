/* For this folder only: a preprocessor's settings, and applying them. */
#pragma once

#include "media/image.h"
#include "media/image_raster.h"

/* Of what a preprocessor gives, which takes twelve bytes a pixel. */
enum { IMAGE_LONGEST_PREPARED_SIDE = 8192 };

typedef enum image_resizing {
    RESIZE_NONE,
    RESIZE_EXACT,
    RESIZE_SHORTEST_EDGE, /* keeps the aspect ratio */
} image_resizing;

struct image_format {
    size_t channels; /* 1 or 3 */
    image_resizing resizing;
    image_size size; /* a square for the shortest edge; without resizing, a likely size */
    image_filter filter;
    image_size crop;      /* zeros for none */
    float levels[3][256]; /* what each byte of each channel becomes */
};

/* Only the result goes in `memory`. `picture` may be changed. Errors call it `name`. */
bool image_prepare(arena *memory, arena *scratch, const char *name, raster picture,
                   const image_format *format, pixels *out, error *err);
