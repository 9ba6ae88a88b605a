/* Neighbouring pixels are alike, and after a ReLU every channel has a mean. So what harms a
 * convolution is not each weight's rounding error but their sums: over a channel's taps, and over
 * the whole filter, weighed by those means. Each weight here makes up for the ones before it. */
#include "precision/filters.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/checked.h"
#include "tensor/quantize.h"

enum { LARGEST_PAIR = 128 };

/* The weight that is read just before or after this one and shares its 16 bits; else itself. */
static size_t partner_of(const filter_bank *f, size_t channel, size_t tap)
{
    size_t place = channel * f->taps + tap;
    if ((tap * f->channels + channel) % 2 == 1)
        return channel > 0 ? place - f->taps : (f->channels - 1) * f->taps + tap - 1;
    if (channel + 1 < f->channels)
        return place + f->taps;
    return tap + 1 < f->taps ? tap + 1 : place;
}

static float peak_of(const filter_bank *f, const float *weights, const kernels *k)
{
    float peak = k->peak(weights, f->channels * f->taps);
    for (size_t channel = 0, i = 0; f->pair_rule && channel < f->channels; channel++) {
        for (size_t tap = 0; tap < f->taps; tap++, i++) {
            size_t partner = partner_of(f, channel, tap);
            float sum = partner > i ? fabsf(weights[i] + weights[partner]) : 0;
            peak = sum > peak ? sum : peak;
        }
    }
    return fminf(peak, FLT_MAX);
}

float *filter_scales(arena *memory, const filter_bank *bank, error *err)
{
    const tensor *t = bank->matrix;
    float *scales = t ? arena_new(memory, float, t->rows) : NULL;
    if (!scales)
        return no_memory(err);
    workspace work = workspace_start(err);
    float *weights = workspace_take(&work, t->columns * sizeof(float));
    bool ok = weights != NULL;
    for (size_t row = 0; ok && row < t->rows; row++) {
        ok = tensor_read(t, (tile){row, 1, 0, t->columns}, weights, t->columns, &work);
        scales[row] = ok ? fmaxf(peak_of(bank, weights, work.kernels) / INT8_MAX, 1e-20F) : 0;
    }
    workspace_free(&work);
    return ok ? scales : NULL;
}

typedef struct rounding_recipe {
    filter_bank bank;
    const tensor *scales;
    const float *gains; /* how much of the filter's error so far each channel takes on */
} rounding_recipe;

static float within(float x, float lowest, float highest)
{
    x = x < lowest ? lowest : x;
    return x > highest ? highest : x;
}

/* Turns one channel's weights from steps into codes, which add up to about `extra` more. Gives how
 * much less they add up to than the weights did. */
static float round_channel(const filter_bank *f, float *filter, size_t channel, float extra)
{
    float lost = 0;
    for (size_t tap = 0, i = channel * f->taps; tap < f->taps; tap++, i++) {
        float wanted = filter[i] + (lost + extra) * (1 / (float)(f->taps - tap));
        size_t partner = f->pair_rule ? partner_of(f, channel, tap) : i;
        if (partner < i)
            wanted =
                within(wanted, -LARGEST_PAIR - filter[partner], LARGEST_PAIR - filter[partner]);
        float code = round_small(within(wanted, -INT8_MAX, INT8_MAX));
        lost += filter[i] - code;
        filter[i] = code;
    }
    return lost;
}

static void round_filter(const rounding_recipe *r, size_t row, float scale, float *filter)
{
    const filter_bank *f = &r->bank;
    for (size_t i = 0; i < f->channels * f->taps; i++)
        filter[i] /= scale;
    size_t first = row / f->per_group * f->channels;
    float shift = 0;
    for (size_t c = 0; c < f->channels; c++) {
        float lost = round_channel(f, filter, c, f->means ? shift * r->gains[first + c] : 0);
        shift += f->means ? lost * f->means[first + c] : 0;
    }
}

static bool read_codes(const tensor *t, tile part, void *out, size_t stride, workspace *work)
{
    const rounding_recipe *r = t->state;
    float *filter = workspace_take(work, t->columns * sizeof(float));
    if (!filter)
        return false;
    int zero = quantize_zero_point(t->type);
    bool ok = true;
    for (size_t row = part.row; ok && row < part.row + part.rows; row++) {
        float scale = 0;
        ok = tensor_read(r->scales, (tile){0, 1, row, 1}, &scale, 1, work) &&
             tensor_read(r->bank.matrix, (tile){row, 1, 0, t->columns}, filter, t->columns, work);
        if (ok)
            round_filter(r, row, scale, filter);
        uint8_t *codes = (uint8_t *)out + (row - part.row) * stride;
        for (size_t i = 0; ok && i < part.columns; i++)
            codes[i] = (uint8_t)((int)filter[part.column + i] + zero);
    }
    workspace_release(work);
    return ok;
}

/* The least-squares share of each channel among those that are left. Inputs also vary about their
 * means, by about as much, which keeps the last few from taking on too much. */
static void find_gains(const float *means, size_t count, float *gains)
{
    double left = 1e-30;
    for (size_t c = 0; c < count; c++)
        left += (double)means[c] * means[c] / (double)count;
    for (size_t c = count; c-- > 0;) {
        left += (double)means[c] * means[c];
        gains[c] = (float)(means[c] / left);
    }
}

const tensor *filter_codes(arena *memory, const filter_bank *bank, const tensor *scales, dtype type,
                           error *err)
{
    if (!bank->matrix || !scales)
        return NULL;
    size_t count = bank->means ? bank->matrix->rows / bank->per_group * bank->channels : 0;
    float *gains = arena_new(memory, float, count);
    if (!gains)
        return no_memory(err);
    for (size_t first = 0; first < count; first += bank->channels)
        find_gains(bank->means + first, bank->channels, gains + first);
    rounding_recipe recipe = {*bank, scales, gains};
    return tensor_new(memory, type, bank->matrix->size, read_codes, &recipe, sizeof recipe, err);
}
