/* Each file's size against its error, and against its time. */
#include <string.h>

#include "base/utf8.h"
#include "page/labels.h"
#include "page/scale.h"
#include "page/sections.h"

/* In the units of the drawing, which are about pixels. */
enum { WIDTH = 400, HEIGHT = 250, LEFT = 46, RIGHT = 382, TOP = 14, BOTTOM = 208, RADIUS = 5 };

/* Labels are set in a monospaced font, so their size is known here. */
static const double letter_width = 7.3, line_height = 15;

typedef struct plot {
    const char *id, *title, *unit;
    double (*height_of)(const shown_file *f); /* NaN leaves a file out */

    const shown_file **files;
    labelled_point *points;
    size_t count;
    scale across, up;
    double bytes_per_unit;
} plot;

static double error_of(const shown_file *f)
{
    return f->is_reference ? 0 : f->error;
}

static double time_of(const shown_file *f)
{
    return f->milliseconds;
}

static double x_at(const plot *p, double size)
{
    return LEFT + (RIGHT - LEFT) * scale_share(p->across, size);
}

static double y_at(const plot *p, double height)
{
    return BOTTOM - (BOTTOM - TOP) * scale_share(p->up, height);
}

static const char *label_suffix(const shown_file *f)
{
    return f->rejected ? " rejected" : "";
}

static void choose_files(html *h, const shown_report *r, plot *p)
{
    p->files = arena_new(&h->memory, const shown_file *, r->count);
    p->points = arena_new(&h->memory, labelled_point, r->count);
    h->out.failed |= !p->files || !p->points;
    for (size_t i = 0; p->files && p->points && i < r->count; i++) {
        if (r->files[i].bytes >= 0 && p->height_of(&r->files[i]) >= 0)
            p->files[p->count++] = &r->files[i];
    }
}

static void lay_out(plot *p)
{
    double largest = 0;
    double highest = 0;
    for (size_t i = 0; i < p->count; i++) {
        largest = fmax(largest, p->files[i]->bytes);
        highest = fmax(highest, p->height_of(p->files[i]));
    }
    p->bytes_per_unit = largest >= 1e6 ? 1e6 : 1e3;
    p->across = scale_for(largest / p->bytes_per_unit, 6);
    p->up = scale_for(highest, 5);
    for (size_t i = 0; i < p->count; i++) {
        const shown_file *f = p->files[i];
        size_t letters = utf8_count(f->precision, strlen(f->precision)) + strlen(label_suffix(f));
        p->points[i].dot = (box){x_at(p, f->bytes / p->bytes_per_unit), y_at(p, p->height_of(f)),
                                 2 * RADIUS + 2, 2 * RADIUS + 2};
        p->points[i].label = (box){0, 0, letter_width * (double)letters + 4, line_height};
    }
    labels_place(p->points, p->count,
                 (box){(LEFT + WIDTH) / 2.0, BOTTOM / 2.0, WIDTH - LEFT, BOTTOM});
}

static void put_line(html *h, const char *kind, double x1, double y1, double x2, double y2)
{
    html_put(h, "<line class=\"%s\" x1=\"%ld\" y1=\"%ld\" x2=\"%ld\" y2=\"%ld\"/>", kind,
             lround(x1), lround(y1), lround(x2), lround(y2));
}

static void put_axes(html *h, const plot *p)
{
    for (int i = 0; i <= p->up.steps; i++) {
        double y = y_at(p, i * p->up.step);
        put_line(h, i == 0 ? "axis" : "grid", LEFT, y, RIGHT, y);
        html_put(h, "<text class=\"tick up\" x=\"%d\" y=\"%ld\">%s</text>\n", LEFT - 7, lround(y),
                 html_fixed(h, i * p->up.step, p->up.decimals));
    }
    for (int i = 0; i <= p->across.steps; i++) {
        double x = x_at(p, i * p->across.step);
        put_line(h, "axis", x, BOTTOM, x, BOTTOM + 4);
        html_put(h, "<text class=\"tick across\" x=\"%ld\" y=\"%d\">%s</text>\n", lround(x),
                 BOTTOM + 19, html_fixed(h, i * p->across.step, p->across.decimals));
    }
    html_put(h, "<text class=\"caption\" x=\"%d\" y=\"%d\">Size, %s</text>\n", (LEFT + RIGHT) / 2,
             HEIGHT - 5, p->bytes_per_unit == 1e6 ? "MB" : "kB");
}

/* Joins a label to its point if it had to move away. */
static void put_leader(html *h, const labelled_point *at)
{
    box edge = box_nearest(at->label, at->dot);
    if (hypot(edge.x - at->dot.x, edge.y - at->dot.y) > 2 * RADIUS)
        put_line(h, "leader", at->dot.x, at->dot.y, edge.x, edge.y);
}

static void put_point(html *h, const plot *p, const shown_file *f, const labelled_point *at)
{
    const char *mood = f->is_reference ? "reference" : "point";
    const char *name = html_format(h, "%s%s", html_escaped(h, f->precision), label_suffix(f));
    html_put(h, "<g class=\"%s\"><title>%s: %s, %s%s</title>", f->rejected ? "refused" : mood, name,
             html_size(h, f->bytes), html_fixed(h, p->height_of(f), 2), p->unit);
    html_put(h, "<circle cx=\"%s\" cy=\"%s\" r=\"%d\"/>", html_fixed(h, at->dot.x, 1),
             html_fixed(h, at->dot.y, 1), RADIUS);
    html_put(h, "<text class=\"label\" x=\"%s\" y=\"%s\">%s</text></g>\n",
             html_fixed(h, at->label.x, 1), html_fixed(h, at->label.y, 1), name);
}

static void put_plot(html *h, plot *p)
{
    lay_out(p);
    html_put(h,
             "<figure id=\"%s\"><figcaption>%s</figcaption>\n"
             "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s, against size\">\n",
             p->id, p->title, WIDTH, HEIGHT, p->title);
    put_axes(h, p);
    for (size_t i = 0; i < p->count; i++)
        put_leader(h, &p->points[i]);
    for (size_t i = 0; i < p->count; i++)
        put_point(h, p, p->files[i], &p->points[i]);
    html_put(h, "</svg></figure>\n");
}

static bool is_worth_drawing(const plot *p)
{
    return p->count > 1 || (p->count == 1 && !p->files[0]->is_reference);
}

void section_plots(html *h, const shown_report *r)
{
    plot errors = {"error-plot", "Error, %", "%", error_of};
    plot times = {"time-plot", "Time per sample, ms (a rough guide)", " ms", time_of};
    choose_files(h, r, &errors);
    choose_files(h, r, &times);
    if (!is_worth_drawing(&errors) && !is_worth_drawing(&times))
        return;
    html_put(h, "<section id=\"plots\">\n<h2>Size against error and speed</h2>\n"
                "<div class=\"pair\">\n");
    if (is_worth_drawing(&errors))
        put_plot(h, &errors);
    if (is_worth_drawing(&times))
        put_plot(h, &times);
    html_put(h, "</div>\n</section>\n");
}
