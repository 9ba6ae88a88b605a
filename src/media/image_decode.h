/* For this folder only: what the JPEG and PNG decoders share. */
#pragma once

#include "media/image_raster.h"

typedef struct byte_range {
    const uint8_t *bytes;
    size_t size;
} byte_range;

typedef struct image_file {
    const char *path;
    byte_range content;
} image_file;

/* Both give an upright picture. The decoder is closed with the arena. */
bool image_decode_jpeg(arena *memory, const image_file *source, raster *out, error *err);
bool image_decode_png(arena *memory, const image_file *source, raster *out, error *err);

/* Refuses a picture past the limits. Call it before anything of that size is allocated. */
bool image_check_size(const image_file *source, image_size size, error *err);

/* Likewise for a file too small for its picture, if a byte can hold no more than so many pixels. */
bool image_check_density(const image_file *source, image_size size, size_t densest, error *err);
void image_refuse_cut(const image_file *source, error *err);

/* Turns a picture as its EXIF block says, or else its XMP packet. Either may be empty, and one that
 * is damaged says nothing. */
raster image_upright(raster stored, byte_range exif, byte_range xmp);
