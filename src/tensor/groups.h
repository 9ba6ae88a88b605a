/* Tensors of one shape that come from one weight, as its precisions do, form a group. They are
 * written together, so that the weight is read once. Grouping changes only the speed. */
#pragma once

#include "tensor/store.h"

typedef struct member {
    const placement *place;
    const placement *leader; /* the first of its group */
} member;

/* One for each place, in the order given, except that each tensor moves up to the first of its
 * group and takes along the by-products that follow it. NULL if there is no memory. */
const member *groups_arrange(arena *memory, placement_list places);

/* The end of the members that are written with `first`. A by-product is written on its own. */
const member *group_end(const member *first, const member *end);
