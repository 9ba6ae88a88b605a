/* For this folder only: pictures of bytes, as they are decoded, turned and resized. */
#pragma once

#include <stdint.h>

#include "base/arena.h"

/* The most pixels are about where Pillow stops too. A picture takes three bytes for each. */
enum { IMAGE_MOST_MEGAPIXELS = 180, IMAGE_LONGEST_SIDE = 65535 };

typedef struct image_size {
    size_t height, width;
} image_size;

/* Grey or RGB. Turning and cropping change the first pixel and the steps, and copy nothing. */
typedef struct raster {
    uint8_t *first;
    size_t channels, height, width;
    ptrdiff_t down, across; /* in bytes, from a pixel to the next */
} raster;

static inline uint8_t *raster_at(const raster *r, size_t y, size_t x)
{
    return r->first + (ptrdiff_t)y * r->down + (ptrdiff_t)x * r->across;
}

static inline raster raster_transposed(raster r)
{
    return (raster){r.first, r.channels, r.width, r.height, r.across, r.down};
}

static inline bool raster_new(arena *memory, size_t channels, image_size size, raster *out,
                              error *err)
{
    size_t row = size.width * channels;
    *out = (raster){.channels = channels, .height = size.height, .width = size.width};
    out->down = (ptrdiff_t)row;
    out->across = (ptrdiff_t)channels;
    out->first = arena_alloc(memory, size.height, row);
    return out->first || fail_memory(err);
}

/* A JPEG or PNG file, upright and without its alpha. Errors name the file. */
bool image_decode(arena *memory, const char *path, raster *out, error *err);

/* Pillow's, by the numbers that preprocessor_config.json uses. */
typedef enum image_filter {
    FILTER_NEAREST,
    FILTER_LANCZOS,
    FILTER_BILINEAR,
    FILTER_BICUBIC,
    FILTER_BOX,
    FILTER_HAMMING,
} image_filter;

/* One axis of a resize: its new length, and the part of that which is wanted. */
typedef struct image_span {
    size_t length, start, count;
} image_span;

/* The same bytes as Pillow's resize followed by a crop. */
bool image_resize(arena *memory, raster in, image_filter filter, image_span rows,
                  image_span columns, raster *out, error *err);
