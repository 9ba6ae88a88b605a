/* Rounding errors are taken to be independent, and those of weights to be spread evenly over a
 * step, with a variance of step^2 / 12. Inputs are really rounded, since many are near zero. */
#include "precision/noise.h"

#include <math.h>

#include "base/checked.h"
#include "tensor/quantize.h"

double channel_spread(const channel_statistics *x, size_t channel)
{
    double mean = x->sums[channel] / (double)x->rows;
    return x->squares[channel] / (double)x->rows - 0.9 * mean * mean;
}

static double signal(const channel_statistics *x)
{
    double sum = 0;
    for (size_t k = 0; k < x->channels; k++)
        sum += x->squares[k] * x->study->squares[k];
    return sum / (double)x->rows;
}

static float static_step(const channel_statistics *x, const float *factors)
{
    float lowest = 0;
    float highest = 0;
    for (size_t k = 0; k < x->channels; k++) {
        lowest = fminf(lowest, x->lowest[k] / factors[k]);
        highest = fmaxf(highest, x->highest[k] / factors[k]);
    }
    return (highest - lowest) / 255;
}

static double input_noise(const noise_model *m, bool is_static, const float *factors)
{
    const channel_statistics *x = m->inputs;
    size_t rows = min_size(x->rows, KEPT_ROWS);
    float *scaled = m->scratch;
    float *losses = m->scratch + x->channels;
    float fixed_step = is_static ? static_step(x, factors) : 0;
    for (size_t k = 0; k < x->channels; k++)
        losses[k] = 0;
    for (size_t r = 0; r < rows; r++) {
        for (size_t k = 0; k < x->channels; k++)
            scaled[k] = x->kept[r * x->channels + k] / factors[k];
        float step =
            is_static ? fixed_step
                      : kernels_best()->peak(scaled, x->channels) / (m->lopsided ? 231.0F : 127.0F);
        float per_step = 1 / fmaxf(step, 1e-30F);
        for (size_t k = 0; k < x->channels; k++) {
            float lost = scaled[k] - step * round_small(scaled[k] * per_step);
            losses[k] += lost * lost;
        }
    }
    double sum = 0;
    for (size_t k = 0; k < x->channels; k++)
        sum += (double)losses[k] * factors[k] * factors[k] * x->study->squares[k];
    return sum / (double)rows;
}

/* The squared step of the channels from `first` on, summed over all outputs. The largest weight is
 * counted too, since the few outputs that were kept would hardly include it. */
static double squared_steps(const noise_model *m, const float *factors, size_t first, size_t count)
{
    const channel_statistics *x = m->inputs;
    const weight_study *w = x->study;
    double sum = 0;
    for (size_t n = 0; n <= w->kept_count; n++) {
        const float *weights = n < w->kept_count ? w->kept + n * x->channels : w->peaks;
        for (size_t k = 0; k < count; k++)
            m->scratch[k] = weights[first + k] * factors[first + k];
        double peak = kernels_best()->peak(m->scratch, count);
        sum += peak * peak * (n < w->kept_count ? (double)w->outputs / (double)w->kept_count : 1);
    }
    return sum;
}

static double weight_noise(const noise_model *m, bool in_blocks, const float *factors)
{
    const channel_statistics *x = m->inputs;
    size_t block = in_blocks ? m->block_size : x->channels;
    double sum = 0;
    for (size_t first = 0; first < x->channels; first += block) {
        size_t count = min_size(block, x->channels - first);
        double power = 0;
        for (size_t k = first; k < first + count; k++)
            power += (in_blocks ? channel_spread(x, k) : x->squares[k] / (double)x->rows) /
                     ((double)factors[k] * factors[k]);
        sum += power * squared_steps(m, factors, first, count);
    }
    /* The pair rule leaves a typical column of bytes about 100 codes on each side. */
    double codes = in_blocks ? 8 : 100;
    return sum / (12 * codes * codes);
}

double noise_predict(const noise_model *m, rounding kind, const float *factors)
{
    double noise = weight_noise(m, kind == ROUNDING_BLOCKS, factors);
    if (kind == ROUNDING_PER_TOKEN || kind == ROUNDING_STATIC)
        noise += input_noise(m, kind == ROUNDING_STATIC, factors);
    return noise > 0 ? noise / signal(m->inputs) : 0;
}
