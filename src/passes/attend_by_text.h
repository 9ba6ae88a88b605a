/* For this folder only. Attention on a padded batch costs the square of the longest text for every
 * text. A Loop over the texts attends among each one's packed tokens alone, and keeps its scores in
 * the cache. The results are the same, since hidden keys get no share. */
#pragma once

#include "passes/packing.h"

/* What all layers share. Start from {0}. */
typedef struct text_bounds {
    value *count;
    value *starts, *ends, *pads; /* each with a row for every text */
    value *places;               /* [tokens]: where each one lies in what the Loop stacks */
    value *bias;                 /* [tokens]; NULL if no packed token is hidden */
} text_bounds;

/* The packed form of `result`, if that is plain attention over packed values, as nn/ builds it with
 * a mask of the keys. Otherwise NULL. */
value *attend_by_text(builder *b, const packing *p, text_bounds *t, const value *result);
