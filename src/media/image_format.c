/* preprocessor_config.json, read as Transformers' image processors read it. */
#include "media/image_format.h"

#include <math.h>

#include "base/checked.h"
#include "base/text.h"

typedef enum cropping {
    CROP_NEVER,
    CROP_TO_SIZE,  /* do_center_crop and crop_size */
    CROP_BY_SHARE, /* crop_pct */
} cropping;

/* A processor's ways, and its defaults. */
typedef struct processor {
    const char *name, *model_type;
    bool takes_exact, takes_edge; /* as `size`; a bare number is an edge if it may be */
    size_t size;
    image_filter filter;
    cropping crops;
    double mean[3], deviation[3];
} processor;

#define HALVES        \
    {                 \
        0.5, 0.5, 0.5 \
    }

static const processor processors[] = {
    {"ViT", "vit", true, false, 224, FILTER_BILINEAR, CROP_NEVER, HALVES, HALVES},
    {"DeiT", "deit", true, false, 256, FILTER_BICUBIC, CROP_TO_SIZE, HALVES, HALVES},
    {"ConvNext", "resnet", false, true, 384, FILTER_BILINEAR, CROP_BY_SHARE, HALVES, HALVES},
    {"Bit", "dinov2", true, true, 224, FILTER_BICUBIC, CROP_TO_SIZE,
     .mean = {0.48145466, 0.4578275, 0.40821073},
     .deviation = {0.26862954, 0.26130258, 0.27577711}},
};

typedef struct settings {
    json all;
    const processor *kind;
    bool fast; /* saved by an ...ImageProcessorFast */
} settings;

static bool find_processor(settings *s, const char *model_type, error *err)
{
    json stated = json_get(s->all, "image_processor_type");
    if (!json_present(stated))
        stated = json_get(s->all, "feature_extractor_type");
    const char *name = json_as_string(stated, NULL);
    const char *const *endings = TEXTS("ImageProcessor", "ImageProcessorFast", "FeatureExtractor");
    s->fast = name && text_ends_with(name, "Fast");
    for (size_t i = 0; i < COUNT_OF(processors); i++) {
        const processor *p = s->kind = &processors[i];
        if (name ? text_starts_with(name, p->name) && text_in(name + strlen(p->name), endings)
                 : text_equal(model_type, p->model_type))
            return true;
    }
    if (name)
        json_complain(stated, ERROR_UNSUPPORTED,
                      "is %s, which is not supported\n"
                      "The image processors of ViT, DeiT, BiT and ConvNeXt are.",
                      name);
    return fail(err, ERROR_UNSUPPORTED, "no image processor is known for the model type %s",
                model_type ? model_type : "(none)");
}

/* Every step is on by default. null switches it off, except in a fast processor. */
static bool does(const settings *s, const char *step)
{
    return json_as_bool(json_get(s->all, step), s->fast || !json_has(s->all, step));
}

static size_t read_side(json stated)
{
    int64_t side = json_as_int(stated, 1);
    if (side >= 1 && side <= IMAGE_LONGEST_PREPARED_SIDE)
        return (size_t)side;
    json_complain(stated, ERROR_INPUT, "should be between 1 and %d", IMAGE_LONGEST_PREPARED_SIDE);
    return 1;
}

static image_size square(size_t side)
{
    return (image_size){side, side};
}

/* A number, [height, width], {"height", "width"} or {"shortest_edge"}. */
static image_size read_size(json stated, size_t fallback)
{
    if (!json_present(stated))
        return square(fallback);
    json height = stated;
    json width = stated;
    if (json_kind_of(stated) == JSON_ARRAY) {
        if (json_count(stated) != 2) {
            json_complain(stated, ERROR_INPUT, "should hold a height and a width");
            return square(fallback);
        }
        height = json_at(stated, 0);
        width = json_at(stated, 1);
    } else if (json_kind_of(stated) == JSON_OBJECT) {
        height = width = json_get(stated, "shortest_edge");
        const char *const *known =
            json_present(height) ? TEXTS("shortest_edge") : TEXTS("height", "width");
        for (json_member m = json_first(stated); m.key; m = json_next(m)) {
            if (json_present(m.value) && !text_in(m.key, known))
                json_complain(m.value, ERROR_UNSUPPORTED,
                              "is not supported\nGive a height and a width, or a shortest_edge.");
        }
        if (!json_present(height)) {
            height = json_need(stated, "height");
            width = json_need(stated, "width");
        }
    }
    image_size size = {.height = read_side(height)};
    size.width = read_side(width);
    return size;
}

static bool names_edge(json size)
{
    return json_kind_of(size) == JSON_OBJECT && json_present(json_get(size, "shortest_edge"));
}

static void read_resizing(const settings *s, image_format *f)
{
    json size = json_get(s->all, "size");
    f->size = read_size(size, s->kind->size);
    if (!does(s, "do_resize"))
        return;
    bool bare = !json_present(size) || json_kind_of(size) == JSON_NUMBER;
    bool edge = bare ? s->kind->takes_edge : names_edge(size);
    if (edge ? !s->kind->takes_edge : !s->kind->takes_exact)
        json_complain(size, ERROR_UNSUPPORTED, "should give %s for %sImageProcessor",
                      edge ? "a height and a width" : "a shortest_edge", s->kind->name);
    f->resizing = edge ? RESIZE_SHORTEST_EDGE : RESIZE_EXACT;

    json resample = json_get(s->all, "resample");
    int64_t filter = json_as_int(resample, s->kind->filter);
    if (filter < FILTER_NEAREST || filter > FILTER_HAMMING)
        json_complain(resample, ERROR_UNSUPPORTED, "should be one of Pillow's filters 0 to 5");
    else
        f->filter = (image_filter)filter;
}

/* ConvNeXt resizes so that its size is a share of the shortest edge, and crops. From 384 pixels up
 * it squeezes the whole picture into a square instead. */
static void read_crop_share(const settings *s, image_format *f)
{
    if (f->size.height >= 384) {
        f->resizing = RESIZE_EXACT;
        return;
    }
    json share = json_get(s->all, "crop_pct");
    double edge = (double)f->size.height / json_as_number(share, 0.875);
    if (!(edge >= 1 && edge <= IMAGE_LONGEST_PREPARED_SIDE)) {
        json_complain(share, ERROR_INPUT, "should be a share of the picture, such as 0.875");
        return;
    }
    f->crop = f->size;
    f->size = square((size_t)edge);
}

static void read_cropping(const settings *s, image_format *f)
{
    if (s->kind->crops == CROP_BY_SHARE && f->resizing != RESIZE_NONE)
        read_crop_share(s, f);
    if (s->kind->crops == CROP_TO_SIZE && does(s, "do_center_crop")) {
        json size = json_get(s->all, "crop_size");
        if (names_edge(size))
            json_complain(size, ERROR_INPUT, "should give a height and a width");
        f->crop = read_size(size, 224);
    }
}

/* Every fast processor has these steps. A slow one ignores a step that is not its own. */
static void refuse_extra_step(const settings *s, const char *step)
{
    json stated = json_get(s->all, step);
    if (s->fast && json_as_bool(stated, false))
        json_complain(stated, ERROR_UNSUPPORTED, "is not supported for %sImageProcessorFast",
                      s->kind->name);
}

/* A number, or one for each channel. A grey model may have three that are the same. */
static float read_statistic(const settings *s, const char *key, const double *usual,
                            size_t channels, size_t channel, error *err)
{
    json stated = json_get(s->all, key);
    size_t count = json_kind_of(stated) == JSON_ARRAY ? json_count(stated) : 3;
    double values[3] = {0};
    for (size_t i = 0; i < min_size(count, 3); i++) {
        json item = json_kind_of(stated) == JSON_ARRAY ? json_at(stated, i) : stated;
        values[i] = json_as_number(item, usual[i]);
    }
    if (count == channels || (count == 3 && values[0] == values[1] && values[1] == values[2]))
        return (float)values[channel];
    if (json_present(stated))
        json_complain(stated, ERROR_INPUT, "has %zu values, but the model's num_channels is %zu",
                      count, channels);
    error_set(err, ERROR_INPUT, "preprocessor_config.json must give %s for a model of one channel",
              key);
    return 1;
}

/* In Transformers' precision: rescaled as a double, normalised as a float. */
static void read_levels(const settings *s, image_format *f, error *err)
{
    double factor = 1;
    if (does(s, "do_rescale"))
        factor = json_as_number(json_get(s->all, "rescale_factor"), 1.0 / 255);
    for (size_t c = 0; c < f->channels; c++) {
        float mean = 0;
        float deviation = 1;
        if (does(s, "do_normalize")) {
            mean = read_statistic(s, "image_mean", s->kind->mean, f->channels, c, err);
            deviation = read_statistic(s, "image_std", s->kind->deviation, f->channels, c, err);
        }
        float *levels = f->levels[c];
        for (int byte = 0; byte <= UINT8_MAX; byte++)
            levels[byte] = ((float)(byte * factor) - mean) / deviation;
        if (!isfinite(levels[0]) || !isfinite(levels[UINT8_MAX]))
            error_set(err, ERROR_INPUT,
                      "preprocessor_config.json: rescale_factor, image_mean and image_std should "
                      "be finite, and image_std not 0");
    }
}

const image_format *image_format_read(arena *memory, json preprocessor, const char *model_type,
                                      size_t channels, error *err)
{
    if (channels != 1 && channels != 3) {
        error_set(err, ERROR_UNSUPPORTED,
                  "the model's num_channels is %zu, but pictures are read as grey or RGB",
                  channels);
        return NULL;
    }
    image_format *f = arena_new(memory, image_format, 1);
    if (!f)
        return no_memory(err);
    settings s = {.all = preprocessor};
    if (!find_processor(&s, model_type, err))
        return NULL;
    f->channels = channels;
    read_resizing(&s, f);
    read_cropping(&s, f);
    refuse_extra_step(&s, "do_pad");
    if (s.kind->crops != CROP_TO_SIZE)
        refuse_extra_step(&s, "do_center_crop");
    read_levels(&s, f, err);
    return failed(err) ? NULL : f;
}
