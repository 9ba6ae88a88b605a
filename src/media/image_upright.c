/* Cameras store a picture as the sensor lay, and note how to turn it. */
#include <string.h>

#include "base/checked.h"
#include "media/image_decode.h"

enum { UNSTATED = -1 };

/* 0 past the end. */
static size_t number_at(byte_range tiff, size_t offset, size_t size)
{
    if (offset > tiff.size || size > tiff.size - offset)
        return 0;
    bool big_endian = tiff.bytes[0] == 'M';
    size_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | tiff.bytes[offset + (big_endian ? i : size - 1 - i)];
    return number;
}

/* EXIF is a TIFF file without a picture. Its first directory lists entries of a tag, a type, a
 * count and a value. */
static int exif_orientation(byte_range tiff)
{
    enum { TIFF_MARK = 42, ENTRY = 12, ORIENTATION = 0x112, SHORT = 3, LONG = 4, SIGNED = 5 };
    static const char prefix[] = "Exif\0";
    while (tiff.size >= sizeof prefix && memcmp(tiff.bytes, prefix, sizeof prefix) == 0)
        tiff = (byte_range){tiff.bytes + sizeof prefix, tiff.size - sizeof prefix};
    if (number_at(tiff, 2, 2) != TIFF_MARK)
        return UNSTATED;
    size_t directory = number_at(tiff, 4, 4);
    size_t count = number_at(tiff, directory, 2);
    int found = UNSTATED;
    for (size_t at = directory + 2; count > 0 && at + ENTRY <= tiff.size; count--, at += ENTRY) {
        if (number_at(tiff, at, 2) != ORIENTATION)
            continue;
        size_t type = number_at(tiff, at + 2, 2);
        if (type == SHORT || type == SHORT + SIGNED)
            found = (int)number_at(tiff, at + 8, 2);
        else if (type == LONG || type == LONG + SIGNED)
            found = (int)min_size(number_at(tiff, at + 8, 4), UINT16_MAX);
    }
    return found;
}

/* As an attribute or as an element. */
static int xmp_orientation(byte_range xmp)
{
    static const char *const openings[] = {"tiff:Orientation=\"", "<tiff:Orientation>"};
    for (size_t i = 0; xmp.size > 0 && i < COUNT_OF(openings); i++) {
        size_t length = strlen(openings[i]);
        const uint8_t *found = memmem(xmp.bytes, xmp.size - 1, openings[i], length);
        if (found)
            return found[length] - '0';
    }
    return UNSTATED;
}

raster image_upright(raster stored, byte_range exif, byte_range xmp)
{
    int orientation = exif_orientation(exif);
    if (orientation == UNSTATED)
        orientation = xmp_orientation(xmp);
    if (orientation < 2 || orientation > 8)
        return stored;
    /* 1 to 4 are as stored, mirrored, half a turn and flipped; 5 to 8 the same once transposed. */
    raster r = orientation > 4 ? raster_transposed(stored) : stored;
    int step = (orientation - 1) % 4;
    if (step == 1 || step == 2) {
        r.first = raster_at(&r, 0, r.width - 1);
        r.across = -r.across;
    }
    if (step >= 2) {
        r.first = raster_at(&r, r.height - 1, 0);
        r.down = -r.down;
    }
    return r;
}
