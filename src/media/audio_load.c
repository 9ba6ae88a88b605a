/* From a decoder's blocks to one channel at a model's rate. */
#include <inttypes.h>
#include <math.h>
#include <soxr.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/checked.h"
#include "media/audio.h"
#include "media/audio_decoder.h"

enum { BLOCK = 16384 }; /* samples */
enum { MOST_CHANNELS = 256 };
/* A recording is held whole, and an hour at 16 kHz takes 230 MB. For a model of more than the
 * highest usual rate, the limit shortens in proportion. */
enum { LONGEST_HOURS = 4, HIGHEST_USUAL_RATE = 48000 };

typedef struct loading {
    audio_decoder decoder;
    double longest_hours;
    soxr_t resampler; /* NULL if the rate is right */
    float *block, *resampled;
    uint64_t frames; /* read so far */
    buffer result;   /* grows with what is decoded: no header is trusted with an allocation */
    error *err;
} loading;

static bool check_length(const loading *l, uint64_t frames)
{
    return (double)frames <= (double)l->decoder.rate * 3600 * l->longest_hours ||
           fail(l->err, ERROR_UNSUPPORTED,
                "%s is longer than the limit of %.2g hours\nSplit it into shorter files.",
                l->decoder.path, l->longest_hours);
}

static void close_resampler(void *resampler)
{
    soxr_delete(resampler);
}

static bool start(loading *l, arena *scratch, int rate)
{
    const audio_decoder *d = &l->decoder;
    if (d->rate < AUDIO_LOWEST_RATE || d->rate > AUDIO_HIGHEST_RATE)
        return fail(l->err, ERROR_INPUT,
                    "%s has a sampling rate of %" PRId64 " Hz, which is not between %d and %d",
                    d->path, d->rate, AUDIO_LOWEST_RATE, AUDIO_HIGHEST_RATE);
    if (d->channels > MOST_CHANNELS)
        return fail(l->err, ERROR_UNSUPPORTED, "%s has %zu channels, past the limit of %d", d->path,
                    d->channels, MOST_CHANNELS);
    l->longest_hours = LONGEST_HOURS * fmin(1, (double)HIGHEST_USUAL_RATE / rate);
    if (!check_length(l, d->promised) || !check_length(l, d->known))
        return false;
    l->block = arena_new(scratch, float, BLOCK);
    l->resampled = arena_new(scratch, float, BLOCK);
    if (!l->block || !l->resampled)
        return fail_memory(l->err);
    if (d->rate == rate)
        return true;
    soxr_quality_spec_t quality = soxr_quality_spec(SOXR_HQ, 0); /* as librosa and datasets */
    l->resampler = soxr_create((double)d->rate, rate, 1, NULL, NULL, &quality, NULL);
    return (l->resampler && arena_defer(scratch, close_resampler, l->resampler)) ||
           fail_memory(l->err);
}

/* Leaves the mean of each frame's channels at the start of the block. */
static bool mix_down(loading *l, size_t frames)
{
    /* Some programs store floats at the scale of 32-bit integers. Far past that, squares overflow.
     */
    static const float loudest = 1e12F;
    size_t channels = l->decoder.channels;
    for (size_t i = 0; i < frames; i++) {
        float sum = 0;
        for (size_t c = 0; c < channels; c++)
            sum += l->block[i * channels + c];
        if (!(fabsf(sum) <= loudest))
            return fail(l->err, ERROR_INPUT, "%s is damaged: sample %" PRIu64 " is %s",
                        l->decoder.path, l->frames + i,
                        isfinite(sum) ? "far out of range" : "not a finite number");
        l->block[i] = sum / (float)channels;
    }
    return true;
}

/* NULL for `samples` empties the resampler. */
static bool append(loading *l, const float *samples, size_t count)
{
    if (!l->resampler && samples)
        buffer_append(&l->result, samples, count * sizeof *samples);
    for (size_t done = 0, made = 1; l->resampler && (done < count || made > 0);) {
        size_t taken = 0;
        soxr_error_t problem = soxr_process(l->resampler, samples ? samples + done : NULL,
                                            count - done, &taken, l->resampled, BLOCK, &made);
        if (problem)
            return fail(l->err, ERROR_INTERNAL, "cannot resample %s: %s", l->decoder.path, problem);
        buffer_append(&l->result, l->resampled, made * sizeof(float));
        done += taken;
    }
    return !l->result.failed || fail_memory(l->err);
}

static bool read_blocks(loading *l)
{
    audio_decoder *d = &l->decoder;
    for (;;) {
        size_t frames = d->read(d, l->block, BLOCK / d->channels, l->err);
        if (frames == 0)
            return !failed(l->err) && append(l, NULL, 0);
        if (!check_length(l, l->frames + frames) || !mix_down(l, frames) ||
            !append(l, l->block, frames))
            return false;
        l->frames += frames;
    }
}

static bool check_whole(const loading *l)
{
    /* MP3 encoders differ on whether the header's own frame counts. */
    enum { SLACK = 2 * 1152 };
    const audio_decoder *d = &l->decoder;
    if (l->frames + SLACK < d->promised)
        return fail(l->err, ERROR_INPUT,
                    "%s is cut short: its header promises %" PRIu64 " samples, and %" PRIu64
                    " are there\nCopy or download it again.",
                    d->path, d->promised, l->frames);
    return l->result.size > 0 || fail(l->err, ERROR_INPUT, "%s holds no sound", d->path);
}

bool audio_load(arena *memory, const char *path, int rate, waveform *out, error *err)
{
    arena scratch = {0};
    loading l = {.err = err};
    bool ok = audio_decoder_open(&scratch, path, &l.decoder, err) && start(&l, &scratch, rate) &&
              read_blocks(&l) && check_whole(&l);
    arena_free(&scratch);
    if (!ok) {
        buffer_free(&l.result);
        return false;
    }
    if (!arena_defer(memory, free, l.result.data))
        return fail_memory(err);
    *out = (waveform){(float *)(void *)l.result.data, l.result.size / sizeof(float)};
    return true;
}
