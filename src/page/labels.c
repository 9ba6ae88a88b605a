#include "page/labels.h"

#include <math.h>
#include <stdbool.h>

enum { RINGS = 24, RING_STEP = 9, GAP = 2 };

/* The sides first, where a label is most plainly its point's. */
static const double directions[][2] = {{1, 0},    {-1, 0},  {0, -1},    {0, 1},
                                       {1, -1},   {1, 1},   {-1, -1},   {-1, 1},
                                       {1, -0.5}, {1, 0.5}, {-1, -0.5}, {-1, 0.5}};

static bool overlap(box a, box b)
{
    return 2 * fabs(a.x - b.x) < a.width + b.width && 2 * fabs(a.y - b.y) < a.height + b.height;
}

static bool lies_inside(box a, box area)
{
    return 2 * fabs(a.x - area.x) + a.width <= area.width &&
           2 * fabs(a.y - area.y) + a.height <= area.height;
}

/* The labels before number `index` have their places. */
static bool is_free(const labelled_point *points, size_t count, size_t index, box place)
{
    for (size_t i = 0; i < count; i++) {
        if (overlap(place, points[i].dot) || (i < index && overlap(place, points[i].label)))
            return false;
    }
    return true;
}

static box beside(const labelled_point *p, const double direction[2], double distance)
{
    box place = p->label;
    place.x = p->dot.x + direction[0] * ((p->dot.width + place.width) / 2 + distance);
    place.y = p->dot.y + direction[1] * ((p->dot.height + place.height) / 2 + distance);
    return place;
}

static box find_place(const labelled_point *points, size_t count, size_t index, box area)
{
    for (int ring = 0; ring < RINGS; ring++) {
        for (size_t d = 0; d < sizeof directions / sizeof *directions; d++) {
            box place = beside(&points[index], directions[d], GAP + ring * RING_STEP);
            if (lies_inside(place, area) && is_free(points, count, index, place))
                return place;
        }
    }
    return beside(&points[index], directions[0], GAP);
}

void labels_place(labelled_point *points, size_t count, box area)
{
    for (size_t i = 0; i < count; i++)
        points[i].label = find_place(points, count, i, area);
}
