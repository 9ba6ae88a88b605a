/* The error by layer. A bar for each shows where it lies, however many there are; the worst are
 * numbered and named beside the chart, and a table that unfolds has them all. */
#include "page/scale.h"
#include "page/sections.h"

/* Heights are in pixels and widths in percent, so the chart fits any screen with legible text. */
enum { HEIGHT = 128, TOP = 18, BOTTOM = 120, WORST = 3 };

/* Percent of the width. Numbers of bars that are nearer than this would run together. */
static const double number_room = 4;

typedef struct measure {
    const char *key, *title;
} measure;

static const measure measures[] = {
    {"error_percent", "estimated error of each layer’s own output"},
    {"damage_percent", "error of the model with only that layer quantised"},
};

typedef struct chart {
    json layers, raised;
    size_t count;
    const measure *measure;
    size_t worst[WORST + 1]; /* falling; the last place takes what drops out */
    size_t worst_count;
    scale up;
} chart;

static double height_of(const chart *c, size_t i)
{
    return field_number(json_at(c->layers, i), c->measure->key);
}

static bool was_raised(json raised, json layer)
{
    const char *module = field_text(layer, "module");
    return module && json_has(raised, module);
}

static chart chart_of(const shown_file *f, const measure *m)
{
    chart c = {field_list(f->entry, "layers"), field_object(f->entry, "raised"), .measure = m};
    c.count = json_count(c.layers);
    for (size_t i = 0; i < c.count; i++) {
        if (!(height_of(&c, i) >= 0))
            continue;
        size_t place = c.worst_count;
        for (; place > 0 && height_of(&c, i) > height_of(&c, c.worst[place - 1]); place--)
            c.worst[place] = c.worst[place - 1];
        c.worst[place] = i;
        c.worst_count += c.worst_count < WORST;
    }
    c.up = scale_for(c.worst_count > 0 ? height_of(&c, c.worst[0]) : 0, 3);
    return c;
}

static double centre_of(const chart *c, size_t i)
{
    return 100 * ((double)i + 0.5) / (double)c->count;
}

static double y_at(const chart *c, double height)
{
    return BOTTOM - (BOTTOM - TOP) * scale_share(c->up, height);
}

static void put_bar(html *h, const chart *c, size_t i)
{
    json layer = json_at(c->layers, i);
    double width = fmin(80 / (double)c->count, 6);
    double top = fmin(y_at(c, height_of(c, i)), BOTTOM - 1);
    html_put(h, "<rect%s x=\"%s%%\" width=\"%s%%\" y=\"%s\" height=\"%s\">",
             was_raised(c->raised, layer) ? " class=\"raised\"" : "",
             html_fixed(h, centre_of(c, i) - width / 2, 3), html_fixed(h, width, 3),
             html_fixed(h, top, 1), html_fixed(h, BOTTOM - top, 1));
    html_put(h, "<title>%s (%s): %s</title></rect>\n", html_escaped(h, field_text(layer, "module")),
             html_escaped(h, field_text(layer, "form")), html_percent(h, height_of(c, i)));
}

static void put_number(html *h, const chart *c, size_t rank)
{
    size_t i = c->worst[rank];
    double y = y_at(c, height_of(c, i));
    for (size_t k = 0; k < rank; k++) {
        if (fabs(centre_of(c, i) - centre_of(c, c->worst[k])) < number_room &&
            (y - y_at(c, height_of(c, c->worst[k])) < 12 || c->count > 40))
            return;
    }
    html_put(h, "<text class=\"rank\" x=\"%s%%\" y=\"%ld\">%zu</text>\n",
             html_fixed(h, centre_of(c, i), 3), lround(y) - 4, rank + 1);
}

static void put_drawing(html *h, const chart *c)
{
    html_put(h, "<div class=\"bars\"><svg height=\"%d\" role=\"img\" aria-label=\"The %s\">\n",
             HEIGHT, c->measure->title);
    for (int i = 0; i <= c->up.steps; i++) {
        long y = lround(y_at(c, i * c->up.step));
        html_put(h,
                 "<line class=\"%s\" x2=\"100%%\" y1=\"%ld\" y2=\"%ld\"/>"
                 "<text class=\"tick up\" x=\"-6\" y=\"%ld\">%s%%</text>\n",
                 i == 0 ? "axis" : "grid", y, y, y, html_fixed(h, i * c->up.step, c->up.decimals));
    }
    for (size_t i = 0; i < c->count; i++) {
        if (height_of(c, i) >= 0)
            put_bar(h, c, i);
    }
    for (size_t rank = 0; rank < c->worst_count; rank++)
        put_number(h, c, rank);
    html_put(h, "</svg></div>\n");
}

static void put_chart(html *h, const shown_file *f, const chart *c)
{
    html_put(h, "<figure class=\"chart\"><figcaption><b>%s</b>: %s%s</figcaption>\n", f->name,
             c->measure->title,
             json_count(c->raised) > 0 ? "; <span class=\"raised\">raised layers</span>" : "");
    put_drawing(h, c);
    html_put(h, "<ol>\n");
    for (size_t rank = 0; rank < c->worst_count; rank++) {
        size_t i = c->worst[rank];
        html_put(h, "<li>%s <b>%s</b></li>\n",
                 html_name(h, field_text(json_at(c->layers, i), "module")),
                 html_percent(h, height_of(c, i)));
    }
    html_put(h, "</ol></figure>\n");
}

static void put_table(html *h, const shown_file *f, const chart *errors, bool with_damage)
{
    html_put(h,
             "<details><summary>%s of %s</summary>\n<table><thead><tr><th>Layer</th><th>Form</th>"
             "<th class=\"figure\">Own error</th>%s</tr></thead><tbody>\n",
             html_counted(h, (double)errors->count, "layer"), f->name,
             with_damage ? "<th class=\"figure\">Model’s error</th>" : "");
    for (size_t i = 0; i < errors->count; i++) {
        json layer = json_at(errors->layers, i);
        html_put(h, "<tr><td>%s</td><td class=\"form%s\">%s</td>",
                 html_name(h, field_text(layer, "module")),
                 was_raised(errors->raised, layer) ? " raised" : "",
                 html_text(h, field(layer, "form")));
        for (size_t m = 0; m < (with_damage ? 2 : 1); m++)
            html_put(h, "<td class=\"figure\">%s</td>",
                     html_percent(h, field_number(layer, measures[m].key)));
        html_put(h, "</tr>\n");
    }
    html_put(h, "</tbody></table></details>\n");
}

void section_layers(html *h, const shown_report *r)
{
    bool started = false;
    for (const shown_file *f = r->files; f < r->files + r->count; f++) {
        chart errors = chart_of(f, &measures[0]);
        chart damage = chart_of(f, &measures[1]);
        if (errors.worst_count + damage.worst_count == 0)
            continue;
        if (!started)
            html_put(h, "<section id=\"layers\">\n<h2>Error by layer</h2>\n<p class=\"quiet\">"
                        "A bar for each layer, from the inputs to the outputs. "
                        "A gap is a layer without a figure.</p>\n");
        started = true;
        if (errors.worst_count > 0)
            put_chart(h, f, &errors);
        if (damage.worst_count > 0)
            put_chart(h, f, &damage);
        put_table(h, f, &errors, damage.worst_count > 0);
    }
    if (started)
        html_put(h, "</section>\n");
}
