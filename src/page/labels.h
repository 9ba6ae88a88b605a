/* Finding places for the labels of a plot's points, where they cover no point and no other label.
 */
#pragma once

#include <stddef.h>

/* Its centre and size. */
typedef struct box {
    double x, y, width, height;
} box;

/* The point of `b` that is nearest to the centre of `to`. */
box box_nearest(box b, box to);

typedef struct labelled_point {
    box dot;
    box label; /* the caller gives its size */
} labelled_point;

/* Each label goes as near to its point as it can, inside `area`. */
void labels_place(labelled_point *points, size_t count, box area);
