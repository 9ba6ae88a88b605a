/* For this folder only: choosing the range that 8-bit codes cover, from a histogram. */
#pragma once

#include "ir/statistics.h"
#include "precision/precision.h"

typedef struct code_range {
    float step;
    int zero; /* the code of 0, from 0 to 255 */
} code_range;

code_range range_choose(const histogram *counted, range_method method);

/* The same for a value whose elements below `floor` may as well be that. */
code_range range_choose_above(const histogram *counted, range_method method, float floor);
