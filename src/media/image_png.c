/* PNG through libpng, which leaves by longjmp on an error. Whatever must be freed belongs to the
 * arena, so a jump loses nothing. Like Pillow, this applies no gamma and no colour profile. */
#include <ctype.h>
#include <png.h>
#include <stdlib.h>

#include "base/text.h"
#include "media/image_decode.h"

/* libpng keeps text chunks, and each may inflate to megabytes. */
enum { MOST_TEXTS = 64 };
/* Pixels in a byte: of one bit each, at deflate's best. */
enum { DENSEST = 8 * 1032 };

typedef struct png_reader {
    png_structp png;
    png_infop info;
    const image_file *source;
    size_t offset;
    error *err;
} png_reader;

static void on_error(png_structp png, const char *reason)
{
    const png_reader *r = png_get_error_ptr(png);
    error_set(r->err, ERROR_INPUT, "%s is a damaged PNG file: %s", r->source->path, reason);
    png_longjmp(png, 1);
}

/* Warnings are about chunks that the pixels do not depend on. */
static void on_warning(png_structp png, const char *reason)
{
    (void)png;
    (void)reason;
}

static void on_read(png_structp png, uint8_t *bytes, size_t size)
{
    png_reader *r = png_get_io_ptr(png);
    const uint8_t *next = r->source->content.bytes + r->offset;
    size_t left = r->source->content.size - r->offset;
    /* libpng allocates whatever length a chunk claims before it reads any of it. */
    bool starts_chunk = png_get_io_state(png) & PNG_IO_CHUNK_HDR;
    if (size > left || (starts_chunk && png_get_uint_32(next) > left)) {
        image_refuse_cut(r->source, r->err);
        png_longjmp(png, 1);
    }
    memcpy(bytes, next, size);
    r->offset += size;
}

static void close_reader(void *resource)
{
    png_reader *r = resource;
    png_destroy_read_struct(&r->png, &r->info, NULL);
}

static char *text_named(const png_reader *r, const char *key)
{
    png_textp texts = NULL;
    int count = png_get_text(r->png, r->info, &texts, NULL);
    for (int i = 0; i < count; i++) {
        if (text_equal(texts[i].key, key))
            return texts[i].text;
    }
    return NULL;
}

/* ImageMagick writes EXIF as a text: three lines of heading, then hexadecimal. Decoded in place. */
static byte_range exif_from_text(char *text)
{
    uint8_t *bytes = (uint8_t *)text;
    size_t size = 0;
    for (int lines = 0; text && *text; text++) {
        if (*text == '\n')
            lines++;
        if (lines >= 3 && isxdigit((uint8_t)text[0]) && isxdigit((uint8_t)text[1])) {
            char pair[] = {text[0], text[1], '\0'};
            bytes[size++] = (uint8_t)strtoul(pair, NULL, 16);
            text++;
        }
    }
    return (byte_range){bytes, size};
}

static raster upright(const png_reader *r, raster stored)
{
    png_uint_32 size = 0;
    png_bytep chunk = NULL;
    png_get_eXIf_1(r->png, r->info, &size, &chunk);
    byte_range exif = {chunk, size};
    if (!chunk)
        exif = exif_from_text(text_named(r, "Raw profile type exif"));
    const char *xmp = text_named(r, "XML:com.adobe.xmp");
    return image_upright(stored, exif, (byte_range){(const uint8_t *)xmp, xmp ? strlen(xmp) : 0});
}

static bool read_picture(arena *memory, png_reader *r, raster *out)
{
    png_structp png = r->png;
    png_set_read_fn(png, r, on_read);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX); /* ours has the better message */
    png_set_chunk_cache_max(png, MOST_TEXTS);
    png_read_info(png, r->info);
    image_size size = {png_get_image_height(png, r->info), png_get_image_width(png, r->info)};
    if (!image_check_size(r->source, size, r->err) ||
        !image_check_density(r->source, size, DENSEST, r->err))
        return false;
    png_set_expand(png);
    png_set_strip_alpha(png);
    /* Pillow takes the high byte too, except of plain grey: that it clips at 255, which leaves
     * a white picture. */
    png_set_strip_16(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, r->info);

    raster stored;
    if (!raster_new(memory, png_get_channels(png, r->info), size, &stored, r->err))
        return false;
    for (int pass = 0; pass < passes; pass++) {
        for (size_t y = 0; y < size.height; y++)
            png_read_row(png, raster_at(&stored, y, 0), NULL);
    }
    png_read_end(png, r->info); /* EXIF may follow the pixels */
    *out = upright(r, stored);
    return true;
}

bool image_decode_png(arena *memory, const image_file *source, raster *out, error *err)
{
    png_reader *r = arena_new(memory, png_reader, 1);
    if (!r || !arena_defer(memory, close_reader, r))
        return fail_memory(err);
    *r = (png_reader){.source = source, .err = err};
    r->png = png_create_read_struct(PNG_LIBPNG_VER_STRING, r, on_error, on_warning);
    r->info = png_create_info_struct(r->png);
    if (!r->info)
        return fail_memory(err);
    if (setjmp(png_jmpbuf(r->png)))
        return false;
    return read_picture(memory, r, out);
}
