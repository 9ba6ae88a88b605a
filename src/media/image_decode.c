/* Tells what a picture's file holds by its first bytes, since extensions often lie. */
#include "media/image_decode.h"

#include <string.h>

#include "base/checked.h"
#include "base/text.h"
#include "media/extension.h"
#include "media/image.h"
#include "os/file.h"

#define WAY_OUT "JPEG and PNG are read. Convert it, as with ImageMagick: magick FILE out.png"

/* A file is held whole while it is decoded. */
enum { LARGEST_FILE_GIB = 1 };

typedef struct signature {
    size_t offset;
    const char *mark;
    size_t size;
    const char *name;
} signature;

#define SIGNATURE(offset, mark, name)        \
    {                                        \
        offset, mark, sizeof(mark) - 1, name \
    }

static const signature jpeg = SIGNATURE(0, "\xFF\xD8\xFF", "JPEG");
static const signature png = SIGNATURE(0, "\x89PNG", "PNG");
static const signature foreign[] = {
    SIGNATURE(8, "WEBP", "a WebP"),
    SIGNATURE(4, "ftypavi", "an AVIF"),
    SIGNATURE(4, "ftyphe", "a HEIC"),
    SIGNATURE(4, "ftypmif1", "a HEIF"),
    SIGNATURE(4, "ftypmsf1", "a HEIF"),
    SIGNATURE(4, "ftypcrx", "a camera raw"),
    SIGNATURE(4, "ftyp", "an MP4 or QuickTime"),
    SIGNATURE(0, "GIF8", "a GIF"),
    SIGNATURE(0, "II*\0", "a TIFF or camera raw"),
    SIGNATURE(0, "MM\0*", "a TIFF or camera raw"),
    SIGNATURE(0, "II+\0", "a TIFF"),
    SIGNATURE(0, "MM\0+", "a TIFF"),
    SIGNATURE(4, "jP  ", "a JPEG 2000"),
    SIGNATURE(0, "\xFF\x4F\xFF\x51", "a JPEG 2000"),
    SIGNATURE(4, "JXL ", "a JPEG XL"),
    SIGNATURE(0, "\xFF\x0A", "a JPEG XL"),
    SIGNATURE(0, "8BPS", "a Photoshop"),
    SIGNATURE(0, "%PDF", "a PDF"),
    SIGNATURE(128, "DICM", "a DICOM"),
    SIGNATURE(0, "\0\0\1\0", "an ICO"),
    SIGNATURE(0, "qoif", "a QOI"),
    SIGNATURE(0, "v/1\1", "an OpenEXR"),
    SIGNATURE(0, "BM", "a BMP"),
    SIGNATURE(0, "P4\n", "a PBM"),
    SIGNATURE(0, "P5\n", "a PGM"),
    SIGNATURE(0, "P6\n", "a PPM"),
};

static bool has(byte_range head, const signature *s)
{
    return s->offset + s->size <= head.size &&
           memcmp(head.bytes + s->offset, s->mark, s->size) == 0;
}

static bool mentions(byte_range head, const char *text)
{
    return memmem(head.bytes, head.size, text, strlen(text)) != NULL;
}

static bool refuse_format(const char *path, byte_range head, error *err)
{
    const char *name = NULL;
    for (size_t i = 0; i < COUNT_OF(foreign) && !name; i++)
        name = has(head, &foreign[i]) ? foreign[i].name : NULL;
    if (!name && (mentions(head, "<html") || mentions(head, "<!DOCTYPE html")))
        return fail(err, ERROR_INPUT, "%s is a web page, not a picture\nDownload it again.", path);
    if (!name && mentions(head, "<svg"))
        name = "an SVG";
    if (!name)
        return fail(err, ERROR_INPUT, "%s is not a picture in a known format\n" WAY_OUT, path);
    return fail(err, ERROR_UNSUPPORTED, "%s is %s file, which cannot be read\n" WAY_OUT, path,
                name);
}

bool image_decode(arena *memory, const char *path, raster *out, error *err)
{
    const file *opened = file_open(memory, path, err);
    if (!opened)
        return false;
    if (opened->size == 0)
        return fail(err, ERROR_INPUT, "%s is empty", path);
    uint8_t first[512];
    byte_range head = {first, min_size(sizeof first, opened->size)};
    if (!file_read(opened, 0, first, head.size, err))
        return false;
    if (!has(head, &jpeg) && !has(head, &png))
        return refuse_format(path, head, err);
    if (opened->size > (uint64_t)LARGEST_FILE_GIB << 30)
        return fail(err, ERROR_UNSUPPORTED, "%s is larger than %d GiB, the limit for a picture",
                    path, LARGEST_FILE_GIB);
    uint8_t *bytes = arena_alloc(memory, opened->size, 1);
    if (!bytes)
        return fail_memory(err);
    image_file source = {path, {bytes, opened->size}};
    return file_read(opened, 0, bytes, opened->size, err) &&
           (has(head, &jpeg) ? image_decode_jpeg : image_decode_png)(memory, &source, out, err);
}

bool image_check_size(const image_file *source, image_size size, error *err)
{
    if (max_size(size.height, size.width) <= IMAGE_LONGEST_SIDE &&
        size.height * size.width <= (size_t)IMAGE_MOST_MEGAPIXELS * 1000000)
        return true;
    return fail(err, ERROR_UNSUPPORTED,
                "%s has %zu x %zu pixels, past the limit of %d million in all and %d a side\n"
                "Make it smaller first.",
                source->path, size.width, size.height, IMAGE_MOST_MEGAPIXELS, IMAGE_LONGEST_SIDE);
}

bool image_check_density(const image_file *source, image_size size, size_t densest, error *err)
{
    if (size.height * size.width / densest <= source->content.size)
        return true;
    image_refuse_cut(source, err);
    return false;
}

void image_refuse_cut(const image_file *source, error *err)
{
    error_set(err, ERROR_INPUT,
              "%s is cut short: it ends before its picture does\nCopy or download it again.",
              source->path);
}

bool image_is_named(const char *path)
{
    /* Those that cannot be read are here too, so that a folder's are refused and not skipped. */
    const char *const *extensions =
        TEXTS(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".heic", ".heif", ".avif", ".gif",
              ".bmp", ".tif", ".tiff", ".jp2", ".jxl", ".ppm", ".pgm", ".dcm");
    return has_extension(path, extensions);
}
