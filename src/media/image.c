/* What a preprocessor does to a picture: resize, crop, rescale and normalise. */
#include "base/checked.h"
#include "media/image_format.h"

/* ITU-R BT.601's weights in 16 bits, which is Pillow's "L". In place. */
static void make_grey(raster *picture)
{
    for (size_t y = 0; y < picture->height; y++) {
        for (size_t x = 0; x < picture->width; x++) {
            uint8_t *rgb = raster_at(picture, y, x);
            rgb[0] = (uint8_t)((19595 * rgb[0] + 38470 * rgb[1] + 7471 * rgb[2] + 32768) >> 16);
        }
    }
    picture->channels = 1;
}

static image_size resized_size(const image_format *format, const raster *picture)
{
    if (format->resizing == RESIZE_NONE)
        return (image_size){picture->height, picture->width};
    if (format->resizing == RESIZE_EXACT)
        return format->size;
    size_t edge = format->size.height;
    size_t shortest = min_size(picture->height, picture->width);
    return (image_size){edge * picture->height / shortest, edge * picture->width / shortest};
}

static image_span middle(size_t length, size_t wanted)
{
    size_t count = min_size(length, wanted);
    return (image_span){length, (length - count) / 2, count};
}

/* A picture smaller than the crop gets a black border, whose odd pixel is above or to the left. */
static void fill(const image_format *format, const raster *picture, pixels *out)
{
    size_t top = (out->height - picture->height + 1) / 2;
    size_t left = (out->width - picture->width + 1) / 2;
    float *to = out->items;
    for (size_t c = 0; c < out->channels; c++) {
        size_t from = picture->channels == 1 ? 0 : c;
        for (size_t y = 0; y < out->height; y++) {
            bool row_inside = y >= top && y - top < picture->height;
            for (size_t x = 0; x < out->width; x++) {
                bool inside = row_inside && x >= left && x - left < picture->width;
                *to++ = format->levels[c][inside ? raster_at(picture, y - top, x - left)[from] : 0];
            }
        }
    }
}

bool image_prepare(arena *memory, arena *scratch, const char *name, raster picture,
                   const image_format *format, pixels *out, error *err)
{
    image_size resized = resized_size(format, &picture);
    image_size kept = format->crop.height ? format->crop : resized;
    size_t longest = format->crop.height ? IMAGE_LONGEST_SIDE : IMAGE_LONGEST_PREPARED_SIDE;
    if (max_size(resized.height, resized.width) > longest)
        return fail(err, ERROR_UNSUPPORTED,
                    "%s has %zu x %zu pixels and would be prepared at %zu x %zu, past the limit of "
                    "%zu a side\nCrop it first.",
                    name, picture.width, picture.height, resized.width, resized.height, longest);
    if (picture.channels > format->channels)
        make_grey(&picture);
    if (!image_resize(scratch, picture, format->filter, middle(resized.height, kept.height),
                      middle(resized.width, kept.width), &picture, err))
        return false;
    *out = (pixels){.channels = format->channels, .height = kept.height, .width = kept.width};
    out->items = arena_new(memory, float, format->channels *kept.height *kept.width);
    if (!out->items)
        return fail_memory(err);
    fill(format, &picture, out);
    return true;
}

bool image_load(arena *memory, const char *path, const image_format *format, pixels *out,
                error *err)
{
    arena scratch = {0};
    raster picture;
    bool loaded = image_decode(&scratch, path, &picture, err) &&
                  image_prepare(memory, &scratch, path, picture, format, out, err);
    arena_free(&scratch);
    return loaded;
}
