/* Resizing that gives Pillow's bytes. That fixes more than the filters: one axis is done after the
 * other with bytes in between, weights are rounded to 22 bits, and a filter widens as the picture
 * shrinks. Only the part that survives the crop is computed. */
#include <math.h>

#include "base/checked.h"
#include "media/image_raster.h"

enum { WEIGHT_BITS = 22 };

static double sinc(double x)
{
    return x == 0 ? 1 : sin(x * M_PI) / (x * M_PI);
}

static double box(double x)
{
    return x > -0.5 && x <= 0.5;
}

static double triangle(double x)
{
    return fmax(1 - fabs(x), 0);
}

/* The window's constants have single precision in Pillow. */
static double hamming(double x)
{
    if (x == 0)
        return 1;
    return fabs(x) < 1 ? sinc(x) * (0.54F + 0.46F * cos(x * M_PI)) : 0;
}

/* Keys 1981, with a = -1/2. */
static double cubic(double x)
{
    x = fabs(x);
    if (x < 1)
        return (1.5 * x - 2.5) * x * x + 1;
    return x < 2 ? -0.5 * (((x - 5) * x + 8) * x - 4) : 0;
}

static double lanczos(double x)
{
    return fabs(x) < 3 ? sinc(x) * sinc(x / 3) : 0;
}

static const struct {
    double (*shape)(double x);
    double radius;
} filters[] = {
    [FILTER_LANCZOS] = {lanczos, 3}, [FILTER_BILINEAR] = {triangle, 1},
    [FILTER_BICUBIC] = {cubic, 2},   [FILTER_BOX] = {box, 0.5},
    [FILTER_HAMMING] = {hamming, 1},
};

/* What makes one new pixel: the weights of a run of old ones. */
typedef struct blend {
    size_t start, count;
    const int32_t *weights;
} blend;

/* The blends of one axis, and the old pixels that they reach. */
typedef struct axis {
    blend *blends;
    size_t count;
    size_t start, end;
} axis;

/* Pillow finds each position by adding to the last, and its rounding errors decide ties. */
static void pick_nearest(size_t old_length, image_span span, blend *blends)
{
    static const int32_t whole = 1 << WEIGHT_BITS;
    double step = (double)old_length / (double)span.length;
    double position = step / 2;
    for (size_t i = 0; i < span.start + span.count; i++) {
        if (i >= span.start)
            blends[i - span.start] = (blend){min_size((size_t)position, old_length - 1), 1, &whole};
        position += step;
    }
}

static bool weigh(arena *memory, image_filter filter, size_t old_length, double step, size_t index,
                  blend *out)
{
    double centre = ((double)index + 0.5) * step;
    double widening = fmax(step, 1);
    double reach = filters[filter].radius * widening;
    size_t start = (size_t)fmax(centre - reach + 0.5, 0);
    size_t count = min_size((size_t)(centre + reach + 0.5), old_length) - start;
    double *exact = arena_new(memory, double, count);
    int32_t *weights = arena_new(memory, int32_t, count);
    if (!exact || !weights)
        return false;
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        exact[i] = filters[filter].shape(((double)(start + i) - centre + 0.5) * (1 / widening));
        total += exact[i];
    }
    for (size_t i = 0; i < count && total != 0; i++)
        weights[i] = (int32_t)lround(exact[i] / total * (1 << WEIGHT_BITS));
    *out = (blend){start, count, weights};
    return true;
}

static bool plan_axis(arena *memory, image_filter filter, size_t old_length, image_span span,
                      axis *out)
{
    blend *blends = arena_new(memory, blend, span.count);
    if (!blends)
        return false;
    if (filter == FILTER_NEAREST || span.length == old_length) {
        pick_nearest(old_length, span, blends);
    } else {
        double step = (double)old_length / (double)span.length;
        for (size_t i = 0; i < span.count; i++) {
            if (!weigh(memory, filter, old_length, step, span.start + i, &blends[i]))
                return false;
        }
    }
    const blend *last = &blends[span.count - 1];
    *out = (axis){blends, span.count, blends[0].start, last->start + last->count};
    return true;
}

static uint8_t mix(const blend *b, const uint8_t *first, ptrdiff_t step)
{
    int64_t sum = 1 << (WEIGHT_BITS - 1);
    for (size_t i = 0; i < b->count; i++)
        sum += (int64_t)b->weights[i] * first[(ptrdiff_t)i * step];
    return sum < 0 ? 0 : (uint8_t)min_size((size_t)(sum >> WEIGHT_BITS), UINT8_MAX);
}

/* Resizes each row of `in`, which begins at the first old pixel that the axis reaches. The result
 * is transposed, so that a second call does the other axis and turns it back. */
static bool resize_rows(arena *memory, raster in, const axis *a, raster *out, error *err)
{
    if (!raster_new(memory, in.channels, (image_size){a->count, in.height}, out, err))
        return false;
    for (size_t row = 0; row < in.height; row++) {
        for (size_t i = 0; i < a->count; i++) {
            const uint8_t *from = raster_at(&in, row, a->blends[i].start - a->start);
            uint8_t *to = raster_at(out, i, row);
            for (size_t c = 0; c < in.channels; c++)
                to[c] = mix(&a->blends[i], from + c, in.across);
        }
    }
    return true;
}

/* `first` runs along the rows of `in`, and `second` down its columns. */
static bool resize_in_order(arena *memory, raster in, const axis *first, const axis *second,
                            raster *out, error *err)
{
    in.first = raster_at(&in, second->start, first->start);
    in.height = second->end - second->start;
    in.width = first->end - first->start;
    raster between;
    return resize_rows(memory, in, first, &between, err) &&
           resize_rows(memory, between, second, out, err);
}

bool image_resize(arena *memory, raster in, image_filter filter, image_span rows,
                  image_span columns, raster *out, error *err)
{
    axis down;
    axis across;
    if (!plan_axis(memory, filter, in.height, rows, &down) ||
        !plan_axis(memory, filter, in.width, columns, &across))
        return fail_memory(err);
    /* The order shows in the rounding. Pillow 13 does the height first when that loses more than
     * twice as many pixels as the width. */
    ptrdiff_t rows_lost = (ptrdiff_t)in.height - (ptrdiff_t)rows.length;
    ptrdiff_t columns_lost = (ptrdiff_t)in.width - (ptrdiff_t)columns.length;
    if (rows_lost <= 0 || rows_lost <= 2 * columns_lost)
        return resize_in_order(memory, in, &across, &down, out, err);
    if (!resize_in_order(memory, raster_transposed(in), &down, &across, out, err))
        return false;
    *out = raster_transposed(*out);
    return true;
}
