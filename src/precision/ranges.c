#include "precision/ranges.h"

#include <math.h>

/* The share of elements that the percentile method cuts from each tail. */
static const double tail_share = 1e-5;

static code_range covering(float lowest, float highest)
{
    float step = fmaxf(highest / 255 - lowest / 255, 1e-20F);
    return (code_range){step, (int)fminf(rintf(-lowest / step), 255)};
}

static float bin_edge(const histogram *h, int bin)
{
    return h->reach * ((float)bin / (HISTOGRAM_BINS / 2.0F) - 1);
}

static code_range without_tails(const histogram *h)
{
    double total = 0;
    for (int i = 0; i < HISTOGRAM_BINS; i++)
        total += (double)h->counts[i];
    int first = 0;
    int last = HISTOGRAM_BINS - 1;
    for (double cut = 0; (cut += (double)h->counts[first]) <= total * tail_share && first < last;)
        first++;
    for (double cut = 0; (cut += (double)h->counts[last]) <= total * tail_share && first < last;)
        last--;
    return covering(fminf(fmaxf(bin_edge(h, first), h->lowest), 0),
                    fmaxf(fminf(bin_edge(h, last + 1), h->highest), 0));
}

static double squared_error(const histogram *h, code_range range)
{
    double sum = 0;
    for (int i = 0; i < HISTOGRAM_BINS; i++) {
        if (h->counts[i] == 0)
            continue;
        double steps = (bin_edge(h, i) + h->reach / HISTOGRAM_BINS) / range.step;
        double beyond = fmax(-range.zero - steps, steps - (255 - range.zero));
        sum += (double)h->counts[i] * (beyond > 0.5 ? beyond * beyond : 1.0 / 12);
    }
    return sum * range.step * range.step;
}

/* Each end in turn is drawn in, down to a sixteenth of its reach. */
static code_range with_least_error(const histogram *h)
{
    float ends[] = {h->lowest, h->highest};
    double least = squared_error(h, covering(ends[0], ends[1]));
    for (int turn = 0; turn < 4; turn++) {
        int end = turn % 2;
        for (int shrink = 0; shrink <= 32; shrink++) {
            float tried[] = {ends[0], ends[1]};
            tried[end] = (end == 0 ? h->lowest : h->highest) * exp2f((float)-shrink / 8);
            double found = squared_error(h, covering(tried[0], tried[1]));
            ends[end] = found < least ? tried[end] : ends[end];
            least = fmin(found, least);
        }
    }
    return covering(ends[0], ends[1]);
}

code_range range_choose(const histogram *counted, range_method method)
{
    code_range range = covering(counted->lowest, counted->highest);
    if (method == RANGE_PERCENTILE)
        range = without_tails(counted);
    else if (method == RANGE_LEAST_ERROR)
        range = with_least_error(counted);
    /* Few rows show less than there is to come, as where only first tokens are computed. */
    range.step *= 1 + fminf(16 / (float)counted->rows, 1);
    return range;
}

code_range range_choose_above(const histogram *counted, range_method method, float floor)
{
    histogram raised = *counted;
    raised.lowest = fmaxf(raised.lowest, floor);
    for (int i = 0; i + 1 < HISTOGRAM_BINS && bin_edge(&raised, i + 1) <= raised.lowest; i++) {
        raised.counts[i + 1] += raised.counts[i];
        raised.counts[i] = 0;
    }
    return range_choose(&raised, method);
}
