/* What a preprocessor does to a recording. */
#include "media/audio.h"

#include <math.h>

#include "base/text.h"
#include "media/extension.h"

audio_format audio_format_read(json preprocessor)
{
    enum { USUAL_RATE = 16000 };
    json stated = json_get(preprocessor, "sampling_rate");
    int64_t rate = json_as_int(stated, USUAL_RATE);
    if (rate < AUDIO_LOWEST_RATE || rate > AUDIO_HIGHEST_RATE) {
        json_complain(stated, ERROR_INPUT, "should be between %d and %d", AUDIO_LOWEST_RATE,
                      AUDIO_HIGHEST_RATE);
        rate = USUAL_RATE;
    }
    audio_format format = {.rate = (int)rate};
    format.normalize = json_as_bool(json_get(preprocessor, "do_normalize"), true);
    json padding = json_get(preprocessor, "padding_value");
    format.padding = (float)json_as_number(padding, 0);
    if (!isfinite(format.padding))
        json_complain(padding, ERROR_INPUT, "should be a finite number");
    return format;
}

void audio_normalize(const audio_format *format, waveform sound)
{
    static const double epsilon = 1e-7; /* Wav2Vec2FeatureExtractor's */
    if (!format->normalize || sound.count == 0)
        return;
    double sum = 0;
    for (size_t i = 0; i < sound.count; i++)
        sum += sound.samples[i];
    double mean = sum / (double)sound.count;
    double squares = 0;
    for (size_t i = 0; i < sound.count; i++)
        squares += (sound.samples[i] - mean) * (sound.samples[i] - mean);
    double deviation = sqrt(squares / (double)sound.count + epsilon);
    for (size_t i = 0; i < sound.count; i++)
        sound.samples[i] = (float)((sound.samples[i] - mean) / deviation);
}

bool audio_is_named(const char *path)
{
    /* Those that cannot be read are here too, so that a folder's are refused and not skipped. */
    const char *const *extensions =
        TEXTS(".wav", ".wave", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".aifc",
              ".m4a", ".aac", ".webm", ".wma", ".amr", ".caf", ".au", ".sph");
    return has_extension(path, extensions);
}
