/* An axis from zero, with round numbers on it. */
#pragma once

#include <math.h>

typedef struct scale {
    double step;
    int steps;    /* the axis ends after this many */
    int decimals; /* that its numbers need */
} scale;

/* Reaches `highest` in at most `most_steps` steps of 1, 2 or 5 times a power of ten. */
static inline scale scale_for(double highest, int most_steps)
{
    highest = highest > 0 ? fmin(fmax(highest, 1e-6), 1e300) : 1;
    double least = highest / most_steps;
    int exponent = (int)floor(log10(least));
    double power = pow(10, exponent);
    double step = least <= 2 * power ? 2 * power : 5 * power;
    if (least > step) {
        step = 10 * power;
        exponent++;
    }
    return (scale){step, (int)ceil(highest / step), exponent < 0 ? -exponent : 0};
}

/* From 0 to 1. */
static inline double scale_share(scale s, double number)
{
    return fmin(fmax(number / (s.step * s.steps), 0), 1);
}
