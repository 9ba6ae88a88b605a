/* JPEG through libjpeg, which leaves by longjmp on an error. Whatever must be freed belongs to the
 * arena, so a jump loses nothing. */
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include <jpeglib.h>

/* After jpeglib.h, whose settings decide how the messages are numbered. */
#include <jerror.h>

#include "media/image_decode.h"

/* A progressive file has about ten. Each can cost a pass over the picture, for a few bytes. */
enum { MOST_SCANS = 100 };
/* Pixels in a byte. Huffman coding takes a bit for each block, which covers at most 32 x 32. */
enum { DENSEST = 8 * 32 * 32 };

typedef struct jpeg_reader {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    jmp_buf escape;
    const image_file *source;
    error *err;
} jpeg_reader;

static void on_error(j_common_ptr jpeg)
{
    jpeg_reader *r = jpeg->client_data;
    char reason[JMSG_LENGTH_MAX];
    r->errors.format_message(jpeg, reason);
    switch (r->errors.msg_code) {
    case JWRN_JPEG_EOF:
        image_refuse_cut(r->source, r->err);
        break;
    case JERR_OUT_OF_MEMORY:
        no_memory(r->err);
        break;
    case JERR_BAD_PRECISION:
    case JERR_SOF_UNSUPPORTED:
    case JERR_CONVERSION_NOTIMPL:
    case JERR_IMAGE_TOO_BIG:
        error_set(r->err, ERROR_UNSUPPORTED,
                  "%s is a kind of JPEG that cannot be read: %s\n"
                  "Save it as an ordinary JPEG or as PNG.",
                  r->source->path, reason);
        break;
    default:
        error_set(r->err, ERROR_INPUT, "%s is a damaged JPEG file: %s", r->source->path, reason);
    }
    longjmp(r->escape, 1);
}

/* libjpeg only warns of data that is missing or garbled, and paints grey in its place. Other
 * warnings are about quirks that cameras have and that lose nothing. */
static void on_message(j_common_ptr jpeg, int level)
{
    int code = jpeg->err->msg_code;
    if (level < 0 && code != JWRN_EXTRANEOUS_DATA && code != JWRN_JFIF_MAJOR &&
        code != JWRN_ADOBE_XFORM && code != JWRN_NOT_SEQUENTIAL)
        on_error(jpeg);
}

static void on_progress(j_common_ptr jpeg)
{
    jpeg_reader *r = jpeg->client_data;
    if (r->jpeg.input_scan_number <= MOST_SCANS)
        return;
    error_set(r->err, ERROR_INPUT,
              "%s is a damaged JPEG file: it has more than the limit of %d scans", r->source->path,
              MOST_SCANS);
    longjmp(r->escape, 1);
}

static void close_reader(void *resource)
{
    jpeg_destroy_decompress(&((jpeg_reader *)resource)->jpeg);
}

/* The first saved segment that opens with `name` and its NUL. */
static byte_range segment(const jpeg_reader *r, const char *name)
{
    size_t length = strlen(name) + 1;
    for (jpeg_saved_marker_ptr m = r->jpeg.marker_list; m; m = m->next) {
        if (m->data_length >= length && memcmp(m->data, name, length) == 0)
            return (byte_range){m->data, m->data_length};
    }
    return (byte_range){0};
}

/* Files hold inks inverted, as Photoshop writes them: 255 is no ink. */
static void inks_to_rgb(const uint8_t *inks, size_t width, uint8_t *rgb)
{
    for (size_t x = 0; x < width; x++, inks += 4) {
        for (size_t c = 0; c < 3; c++)
            *rgb++ = (uint8_t)((inks[c] * inks[3] + 127) / 255);
    }
}

static bool read_picture(arena *memory, jpeg_reader *r, raster *out)
{
    j_decompress_ptr jpeg = &r->jpeg;
    jpeg_create_decompress(jpeg);
    jpeg->progress = &r->progress;
    jpeg_mem_src(jpeg, r->source->content.bytes, r->source->content.size);
    jpeg_save_markers(jpeg, JPEG_APP0 + 1, UINT16_MAX);
    jpeg_read_header(jpeg, TRUE);
    image_size size = {jpeg->image_height, jpeg->image_width};
    if (!image_check_size(r->source, size, r->err) ||
        (!jpeg->arith_code && !image_check_density(r->source, size, DENSEST, r->err)))
        return false;
    bool grey = jpeg->out_color_space == JCS_GRAYSCALE;
    bool inked = jpeg->out_color_space == JCS_CMYK;
    if (!grey && !inked)
        jpeg->out_color_space = JCS_RGB;
    jpeg_start_decompress(jpeg);

    raster stored;
    uint8_t *inks = arena_alloc(memory, size.width, 4);
    if (!inks || !raster_new(memory, grey ? 1 : 3, size, &stored, r->err))
        return fail_memory(r->err);
    for (size_t y = 0; y < size.height; y++) {
        JSAMPROW row = inked ? inks : raster_at(&stored, y, 0);
        jpeg_read_scanlines(jpeg, &row, 1);
        if (inked)
            inks_to_rgb(inks, size.width, raster_at(&stored, y, 0));
    }
    *out = image_upright(stored, segment(r, "Exif"), segment(r, "http://ns.adobe.com/xap/1.0/"));
    return true;
}

bool image_decode_jpeg(arena *memory, const image_file *source, raster *out, error *err)
{
    jpeg_reader *r = arena_new(memory, jpeg_reader, 1);
    if (!r || !arena_defer(memory, close_reader, r))
        return fail_memory(err);
    r->source = source;
    r->err = err;
    r->jpeg.client_data = r;
    r->jpeg.err = jpeg_std_error(&r->errors);
    r->errors.error_exit = on_error;
    r->errors.emit_message = on_message;
    r->progress.progress_monitor = on_progress;
    if (setjmp(r->escape))
        return false;
    return read_picture(memory, r, out);
}
