/* A byte that picks the kind of model, its preprocessor_config.json, a NUL, and a file. */
#include <math.h>
#include <string.h>

#include "base/checked.h"
#include "harness.h"
#include "media/audio.h"
#include "media/image_format.h"

static void check_finite(const float *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(numbers[i]))
            fuzz_require(false, "a model gets finite numbers");
    }
}

static void read_recording(fuzz *f, json settings, const char *path)
{
    enum { HIGHEST_RATE = 16000 }; /* more would only be slow */
    audio_format format = audio_format_read(settings);
    int rate = format.rate < HIGHEST_RATE ? format.rate : HIGHEST_RATE;
    waveform sound = {0};
    if (failed(&f->err) || !audio_load(&f->memory, path, rate, &sound, &f->err))
        return;
    audio_normalize(&format, sound);
    check_finite(sound.samples, sound.count);
}

/* Larger sizes are within the limits too, but only slow. */
static bool is_small(image_size size)
{
    return size.height * size.width <= 1 << 16;
}

static void read_picture(fuzz *f, json settings, size_t channels, const char *path)
{
    const image_format *format = image_format_read(&f->memory, settings, "vit", channels, &f->err);
    raster picture = {0};
    pixels made = {0};
    if (!format || !image_decode(&f->memory, path, &picture, &f->err))
        return;
    if (is_small(format->size) && is_small(format->crop) &&
        is_small((image_size){picture.height, picture.width}) &&
        image_prepare(&f->memory, &f->memory, path, picture, format, &made, &f->err))
        check_finite(made.items, made.channels * made.height * made.width);
}

void fuzz_read(fuzz *f)
{
    const uint8_t *end = f->size > 0 ? memchr(f->data + 1, '\0', f->size - 1) : NULL;
    if (!end)
        return;
    size_t length = (size_t)(end - f->data) - 1;
    json settings = json_parse(&f->memory, "settings", (const char *)f->data + 1, length, &f->err);
    const char *path = fuzz_write(f, "input", end + 1, f->size - length - 2);
    if (f->data[0] == 'a')
        read_recording(f, settings, path);
    else
        read_picture(f, settings, f->data[0] == 'g' ? 1 : 3, path);
}
