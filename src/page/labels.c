#include "page/labels.h"

#include <math.h>
#include <stdbool.h>

enum { RINGS = 24, PLAIN_RINGS = 5, RING_STEP = 9, GAP = 2 };

/* The sides first, where a label is most plainly its point's. */
static const double directions[][2] = {{1, 0},    {-1, 0},  {0, -1},    {0, 1},
                                       {1, -1},   {1, 1},   {-1, -1},   {-1, 1},
                                       {1, -0.5}, {1, 0.5}, {-1, -0.5}, {-1, 0.5}};

box box_nearest(box b, box to)
{
    return (box){fmin(fmax(to.x, b.x - b.width / 2), b.x + b.width / 2),
                 fmin(fmax(to.y, b.y - b.height / 2), b.y + b.height / 2)};
}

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

static box beside(const labelled_point *p, const double direction[2], double gap)
{
    box place = p->label;
    place.x = p->dot.x + direction[0] * ((p->dot.width + place.width) / 2 + gap);
    place.y = p->dot.y + direction[1] * ((p->dot.height + place.height) / 2 + gap);
    return place;
}

/* From a point to the nearest part of a label. */
static double distance(box dot, box label)
{
    box edge = box_nearest(label, dot);
    return hypot(dot.x - edge.x, dot.y - edge.y);
}

/* What the line from a point to its label may cover. */
static box leader(box dot, box label)
{
    box edge = box_nearest(label, dot);
    return (box){(dot.x + edge.x) / 2, (dot.y + edge.y) / 2, fabs(dot.x - edge.x),
                 fabs(dot.y - edge.y)};
}

/* A reader takes a label to be the nearest point's, and loses a line that crosses another label. */
static bool is_plainly_its(const labelled_point *points, size_t count, size_t index, box place)
{
    box dot = points[index].dot;
    for (size_t i = 0; i < count; i++) {
        const labelled_point *other = &points[i];
        if (distance(other->dot, place) + 1 < distance(dot, place))
            return false;
        if (i < index && (overlap(leader(dot, place), other->label) ||
                          overlap(leader(other->dot, other->label), place)))
            return false;
    }
    return true;
}

static bool is_crowded(const labelled_point *points, size_t count, size_t index)
{
    for (size_t i = 0; i < count; i++) {
        if (i != index && overlap(points[i].dot, points[index].dot))
            return true;
    }
    return false;
}

/* In a crowd a label keeps its distance, which leaves room for a line to its point. */
static box find_place(const labelled_point *points, size_t count, size_t index, box area)
{
    int first_ring = is_crowded(points, count, index);
    for (int attempt = 0; attempt < PLAIN_RINGS + RINGS; attempt++) {
        bool choosy = attempt < PLAIN_RINGS;
        int ring = first_ring + (choosy ? attempt : attempt - PLAIN_RINGS);
        for (size_t d = 0; d < sizeof directions / sizeof *directions; d++) {
            box place = beside(&points[index], directions[d], GAP + ring * RING_STEP);
            if (lies_inside(place, area) && is_free(points, count, index, place) &&
                (!choosy || is_plainly_its(points, count, index, place)))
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
