/* Babble from a source and a filter (Fant 1960): glottal pulses or hiss, through resonators. Models
 * meet it as they meet a voice, which they do not with tones or plain noise. */
#include <math.h>

#include "base/checked.h"
#include "media/audio.h"

enum { FORMANTS = 4 };

/* A steady sound, which the voice glides towards. */
typedef struct phone {
    double seconds;
    double voicing, hiss;     /* loudness */
    double pitch, hiss_pitch; /* in hertz */
    double formants[FORMANTS];
} phone;

typedef struct resonator {
    double last, before;
} resonator;

typedef struct voice {
    uint64_t random;
    double rate;
    double pitch, tract; /* the speaker's usual pitch, and the scale of the formants */
    phone now;
    double phase, flow; /* of the glottis */
    resonator mouth[FORMANTS], teeth;
} voice;

/* SplitMix64. */
static double uniform(voice *v, double low, double high)
{
    uint64_t z = v->random += 0x9E3779B97F4A7C15U;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9U;
    z = (z ^ z >> 27) * 0x94D049BB133111EBU;
    return low + (high - low) * (double)((z ^ z >> 31) >> 11) * 0x1p-53;
}

static phone vowel(voice *v)
{
    phone p = {.hiss = 0.002, .hiss_pitch = v->now.hiss_pitch};
    p.seconds = uniform(v, 0.07, 0.2);
    p.voicing = uniform(v, 0.4, 1);
    p.pitch = v->pitch * uniform(v, 0.8, 1.25);
    double first = uniform(v, 270, 750);
    p.formants[0] = v->tract * first;
    /* The more open the mouth, the less the tongue can move. */
    p.formants[1] = v->tract * uniform(v, 650 + 0.6 * first, 2600 - 1.2 * first);
    p.formants[2] = v->tract * uniform(v, 2350, 2900);
    p.formants[3] = v->tract * 3500;
    return p;
}

static phone consonant(voice *v, bool may_pause)
{
    phone p = vowel(v);
    p.formants[0] = v->tract * 250;
    p.seconds = uniform(v, 0.05, 0.12);
    double kind = uniform(v, 0, may_pause ? 1 : 0.9);
    if (kind < 0.35) { /* a nasal or a glide */
        p.voicing *= 0.4;
        return p;
    }
    p.voicing = 0;
    p.hiss = 0;       /* the closure of a stop */
    if (kind < 0.7) { /* a fricative */
        p.hiss = uniform(v, 0.02, 0.12);
        p.hiss_pitch = uniform(v, 2500, 6500);
    } else if (kind > 0.9) {
        p.seconds = uniform(v, 0.2, 0.5);
    }
    return p;
}

static void glide(voice *v, const phone *target)
{
    double quick = 1 / (0.008 * v->rate);
    double slow = 1 / (0.025 * v->rate);
    phone *now = &v->now;
    now->voicing += quick * (target->voicing - now->voicing);
    now->hiss += quick * (target->hiss - now->hiss);
    now->hiss_pitch += quick * (target->hiss_pitch - now->hiss_pitch);
    now->pitch += 0.3 * slow * (target->pitch - now->pitch);
    for (size_t i = 0; i < FORMANTS; i++)
        now->formants[i] += slow * (target->formants[i] - now->formants[i]);
}

/* Two poles, with a gain of 1 for a steady input. */
static double resonate(resonator *r, double input, double hertz, double bandwidth, double rate)
{
    double radius = exp(-M_PI * bandwidth / rate);
    double b = 2 * radius * cos(2 * M_PI * fmin(hertz / rate, 0.45));
    double c = -radius * radius;
    double output = (1 - b - c) * input + b * r->last + c * r->before;
    *r = (resonator){output, r->last};
    return output;
}

/* The change in the flow of air, which swells and then stops short in each period. */
static double glottal_pulse(voice *v)
{
    static const double open_share = 0.6;
    double step = v->now.pitch / v->rate;
    v->phase = fmod(v->phase + step * uniform(v, 0.9, 1.1), 1);
    double t = v->phase / open_share;
    double flow = t < 1 ? t * t * (1 - t) : 0;
    double change = (flow - v->flow) / step;
    v->flow = flow;
    return change;
}

static double next_sample(voice *v)
{
    double sound = glottal_pulse(v);
    sound = v->now.voicing * (sound + uniform(v, -0.03, 0.03));
    for (size_t i = 0; i < FORMANTS; i++)
        sound = resonate(&v->mouth[i], sound, v->now.formants[i], 70 + 40 * (double)i, v->rate);
    double hiss = v->now.hiss * uniform(v, -1, 1);
    return 0.1 * sound + 0.2 * resonate(&v->teeth, hiss, v->now.hiss_pitch, 1500, v->rate);
}

bool audio_synthesize(arena *memory, int rate, size_t count, uint64_t seed, waveform *out,
                      error *err)
{
    *out = (waveform){arena_new(memory, float, count), count};
    if (!out->samples)
        return fail_memory(err);
    voice v = {.random = seed, .rate = rate, .now.hiss_pitch = 4000};
    v.pitch = uniform(&v, 90, 230);
    v.tract = 0.9 + v.pitch / 900; /* higher voices come from shorter throats */
    v.now = vowel(&v);
    v.now.voicing = 0;
    double noise_floor = uniform(&v, 0.0005, 0.003);
    for (size_t at = 0, phones = 0; at < count; phones++) {
        phone target = phones % 2 ? vowel(&v) : consonant(&v, phones > 0);
        for (size_t end = min_size(count, at + (size_t)(target.seconds * rate)); at < end; at++) {
            glide(&v, &target);
            double sound = next_sample(&v);
            out->samples[at] = (float)(sound + uniform(&v, -noise_floor, noise_floor));
        }
    }
    return true;
}
