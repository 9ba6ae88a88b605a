/* The order in which layers are raised to safer formats. */
#pragma once

#include "precision/precision.h"

enum { MOST_RUNGS = 3 };

/* The error of the model's outputs with one layer on each rung and all others exact. It is 0 on the
 * layer's highest rung. */
typedef struct layer_damage {
    double on_rung[MOST_RUNGS];
} layer_damage;

typedef struct climb {
    size_t layer;
    int rung;
} climb;

typedef ARRAY(climb) climb_list;

/* NULL above the highest. */
const struct weight_format *ladder_format(const layer *l, int rung);

/* Squared errors add up, so each step is the one that takes away most of that for its cost: in
 * bytes if `for_size`, else in layers, of which at most half are then raised. */
bool ladder_order(arena *memory, layer_list layers, const layer_damage *damage,
                  const quantize_plan *plan, bool for_size, climb_list *steps);
