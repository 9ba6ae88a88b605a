/* Pictures with the statistics of photos, from the dead leaves model (Lee, Mumford and Huang 2001):
 * shapes of every size cover each other, which gives sharp edges and a 1/f spectrum. Here they are
 * also shaded and textured, and a few large objects stand before a backdrop that may be out of
 * focus. Plain noise would drive a model's activations to ranges that photos never reach. */
#include <math.h>

#include "base/checked.h"
#include "media/image_format.h"

enum { CLOUD_SIDE = 64, MOST_CANVAS_SIDE = 640 };

/* Brightness and two opponent hues, which vary nearly independently in photos (Ruderman, Cronin and
 * Chiao 1998). */
typedef struct colour {
    float light, warm, green;
} colour;

typedef struct scene {
    uint64_t random;
    colour *canvas;
    image_size size;
    float side;                          /* of a square of the canvas's area */
    float cloud[CLOUD_SIDE][CLOUD_SIDE]; /* white noise, from which textures are made */
    colour tone;
    float contrast, saturation;
} scene;

typedef struct leaf {
    float x, y, length, breadth;
    float cosine, sine; /* of its tilt */
    bool boxy;
    colour tone;
    float shading, roughness;
    float grain_along, grain_across; /* the texture's lowest frequencies */
    float persistence;               /* how much of its strength each finer octave keeps */
    float offset;                    /* into the cloud */
} leaf;

/* SplitMix64. */
static float uniform(scene *s, float low, float high)
{
    uint64_t z = s->random += 0x9E3779B97F4A7C15U;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9U;
    z = (z ^ z >> 27) * 0x94D049BB133111EBU;
    return low + (high - low) * (float)((z ^ z >> 31) >> 40) * 0x1p-24F;
}

/* Nearly normal. */
static float spread(scene *s, float deviation)
{
    float sum = 0;
    for (int i = 0; i < 3; i++)
        sum += uniform(s, -deviation, deviation);
    return sum;
}

static colour vary(scene *s, colour c, float amount)
{
    c.light += spread(s, amount * s->contrast);
    c.warm += spread(s, amount * s->saturation);
    c.green += spread(s, amount * s->saturation * 0.45F);
    return c;
}

static float between(float a, float b, float share)
{
    return a + (b - a) * share;
}

/* For coordinates that are not negative. */
static float cloud_at(const scene *s, float x, float y)
{
    size_t column = (size_t)x;
    size_t row = (size_t)y;
    const float *upper = s->cloud[row % CLOUD_SIDE];
    const float *lower = s->cloud[(row + 1) % CLOUD_SIDE];
    size_t left = column % CLOUD_SIDE;
    size_t right = (column + 1) % CLOUD_SIDE;
    float above = between(upper[left], upper[right], x - (float)column);
    float below = between(lower[left], lower[right], x - (float)column);
    return between(above, below, y - (float)row);
}

/* `u` and `v` run from -1 to 1 over the leaf. Octaves go down to the size of a pixel. */
static float texture(const scene *s, const leaf *l, float u, float v)
{
    float sum = 0;
    float strength = l->roughness;
    float along = l->grain_along;
    float across = l->grain_across;
    while (along < l->length && across < l->breadth) {
        sum += strength * cloud_at(s, l->offset + (u + 1) * along, l->offset + (v + 1) * across);
        strength *= l->persistence;
        along *= 2.3F;
        across *= 2.3F;
    }
    return sum;
}

static leaf new_leaf(scene *s, float x, float y, float radius, colour tone)
{
    leaf l = {.x = x, .y = y, .tone = tone};
    float slenderness = uniform(s, 0, 1) < 0.15F ? uniform(s, 2, 6) : uniform(s, 1, 1.6F);
    l.length = radius * slenderness;
    l.breadth = radius / slenderness;
    l.boxy = uniform(s, 0, 1) < 0.4F;
    /* Much of the world is level or upright. */
    float tilt = uniform(s, 0, 2);
    if (l.boxy && uniform(s, 0, 1) < 0.7F)
        tilt = floorf(tilt * 2) / 2 + spread(s, 0.015F);
    l.cosine = cosf(tilt * (float)M_PI);
    l.sine = sinf(tilt * (float)M_PI);
    l.shading = spread(s, 0.4F * s->contrast);
    float roughness = uniform(s, 0, 1);
    l.roughness = 0.9F * s->contrast * roughness * roughness;
    l.grain_along = uniform(s, 1, 3);
    l.grain_across = l.grain_along * (uniform(s, 0, 1) < 0.25F ? uniform(s, 3, 10) : 1);
    l.persistence = uniform(s, 0.75F, 1.15F);
    l.offset = uniform(s, 0, CLOUD_SIDE);
    return l;
}

static size_t clamp(float position, size_t length)
{
    return position < 0 ? 0 : min_size((size_t)position, length);
}

static bool covers(const scene *s, const leaf *l, float u, float v)
{
    if (fabsf(u) > 1 || fabsf(v) > 1)
        return false;
    return l->boxy ||
           u * u + v * v < 0.7F + 0.3F * cloud_at(s, l->offset + 2 * u + 2, l->offset + 2 * v + 2);
}

static void paint(scene *s, const leaf *l)
{
    float wide = fabsf(l->length * l->cosine) + fabsf(l->breadth * l->sine);
    float high = fabsf(l->length * l->sine) + fabsf(l->breadth * l->cosine);
    size_t bottom = clamp(l->y + high + 1, s->size.height);
    size_t right = clamp(l->x + wide + 1, s->size.width);
    for (size_t y = clamp(l->y - high, s->size.height); y < bottom; y++) {
        for (size_t x = clamp(l->x - wide, s->size.width); x < right; x++) {
            float dx = (float)x - l->x;
            float dy = (float)y - l->y;
            float u = (dx * l->cosine + dy * l->sine) / l->length;
            float v = (dy * l->cosine - dx * l->sine) / l->breadth;
            if (!covers(s, l, u, v))
                continue;
            colour *pixel = &s->canvas[y * s->size.width + x];
            *pixel = l->tone;
            pixel->light += l->shading * v + texture(s, l, u, v);
        }
    }
}

/* A leaf with smaller ones on it, and so on down: details cluster on things and share their
 * colours, while other things stay plain. */
static void paint_object(scene *s, float x, float y, float radius, colour tone)
{
    leaf l = new_leaf(s, x, y, radius, tone);
    paint(s, &l);
    int parts = radius < 4 ? 0 : (int)uniform(s, 2, 13);
    for (int i = 0; i < parts; i++) {
        float along = uniform(s, -0.9F, 0.9F) * l.length;
        float across = uniform(s, -0.9F, 0.9F) * l.breadth;
        float part = radius * uniform(s, 0.15F, 0.5F);
        paint_object(s, x + along * l.cosine - across * l.sine,
                     y + along * l.sine + across * l.cosine, part, vary(s, tone, 0.7F));
    }
}

static void paint_objects(scene *s, int count, float margin, float largest)
{
    for (int i = 0; i < count; i++) {
        float x = (float)s->size.width * uniform(s, margin, 1 - margin);
        float y = (float)s->size.height * uniform(s, margin, 1 - margin);
        float radius = s->side * largest * uniform(s, 0.4F, 1);
        paint_object(s, x, y, radius, vary(s, s->tone, 1));
    }
}

static void smear(colour *pixel, const colour *neighbour, float share)
{
    pixel->light = between(pixel->light, neighbour->light, share);
    pixel->warm = between(pixel->warm, neighbour->warm, share);
    pixel->green = between(pixel->green, neighbour->green, share);
}

/* A running average, down and right, then up and left. */
static void blur(scene *s, float radius)
{
    float share = radius / (1 + radius);
    size_t width = s->size.width;
    size_t count = s->size.height * width;
    for (size_t i = 1; i < count; i++) {
        if (i % width != 0)
            smear(&s->canvas[i], &s->canvas[i - 1], share);
    }
    for (size_t i = count - 1; i > 0; i--) {
        if (i % width != 0)
            smear(&s->canvas[i - 1], &s->canvas[i], share);
    }
    for (size_t i = width; i < count; i++)
        smear(&s->canvas[i], &s->canvas[i - width], share);
    for (size_t i = count - 1; i >= width; i--)
        smear(&s->canvas[i - width], &s->canvas[i], share);
}

static void paint_scene(scene *s)
{
    for (size_t y = 0; y < CLOUD_SIDE; y++) {
        for (size_t x = 0; x < CLOUD_SIDE; x++)
            s->cloud[y][x] = uniform(s, -1, 1);
    }
    s->contrast = uniform(s, 0.13F, 0.28F);
    s->saturation = uniform(s, 0.01F, 0.15F);
    s->tone.light = 0.44F + spread(s, 0.1F);
    s->tone.warm = 0.03F + spread(s, 0.04F);
    s->tone.green = spread(s, 0.012F);

    leaf backdrop = new_leaf(s, 0, 0, 1, vary(s, s->tone, 0.5F));
    backdrop.boxy = true;
    backdrop.length = backdrop.breadth = hypotf((float)s->size.height, (float)s->size.width);
    paint(s, &backdrop);
    paint_objects(s, (int)uniform(s, 2, 10), 0, 0.45F);
    if (uniform(s, 0, 1) < 0.25F)
        blur(s, s->side * uniform(s, 0.003F, 0.015F));
    paint_objects(s, (int)uniform(s, 1, 5), 0.2F, 0.3F);
    blur(s, uniform(s, 0, 0.3F)); /* no lens is perfect */
}

static uint8_t to_byte(float level)
{
    return (uint8_t)clamp(level * UINT8_MAX + 0.5F, UINT8_MAX);
}

static void develop(scene *s, const raster *picture)
{
    float noise = uniform(s, 0.002F, 0.02F);
    uint8_t *rgb = picture->first;
    for (size_t i = 0; i < s->size.height * s->size.width; i++) {
        colour c = s->canvas[i];
        float light = c.light + uniform(s, -noise, noise);
        *rgb++ = to_byte(light + c.warm - c.green);
        *rgb++ = to_byte(light + c.green);
        *rgb++ = to_byte(light - c.warm - c.green);
    }
}

/* Photos are shrunk on their way to a model, so the canvas is larger than what it becomes. */
static image_size canvas_size(const image_format *format)
{
    if (format->resizing == RESIZE_NONE)
        return format->crop.height ? format->crop : format->size;
    return (image_size){min_size(format->size.height * 3 / 2, MOST_CANVAS_SIDE),
                        min_size(format->size.width * 3 / 2, MOST_CANVAS_SIDE)};
}

static bool draw(arena *memory, image_size size, uint64_t seed, raster *out, error *err)
{
    scene *s = arena_new(memory, scene, 1);
    colour *canvas = arena_new(memory, colour, size.height * size.width);
    if (!s || !canvas || !raster_new(memory, 3, size, out, err))
        return fail_memory(err);
    s->random = seed;
    s->canvas = canvas;
    s->size = size;
    s->side = sqrtf((float)(size.height * size.width));
    paint_scene(s);
    develop(s, out);
    return true;
}

bool image_synthesize(arena *memory, const image_format *format, uint64_t seed, pixels *out,
                      error *err)
{
    arena scratch = {0};
    raster picture;
    bool made = draw(&scratch, canvas_size(format), seed, &picture, err) &&
                image_prepare(memory, &scratch, "a synthetic picture", picture, format, out, err);
    arena_free(&scratch);
    return made;
}
