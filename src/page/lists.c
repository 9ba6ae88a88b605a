/* The sections that are a table for each file: raised layers, changed answers, weights in float. */
#include "page/sections.h"

/* A longer table starts folded. */
enum { MOST_OPEN_ROWS = 8 };

typedef struct list_section {
    const char *id, *title;
    bool (*concerns)(const shown_file *f);
    void (*put)(html *h, const shown_file *f);
} list_section;

static void put_section(html *h, const shown_report *r, list_section s)
{
    bool started = false;
    for (const shown_file *f = r->files; f < r->files + r->count; f++) {
        if (!s.concerns(f))
            continue;
        if (!started)
            html_put(h, "<section id=\"%s\">\n<h2>%s</h2>\n", s.id, s.title);
        started = true;
        s.put(h, f);
    }
    if (started)
        html_put(h, "</section>\n");
}

static void open_table(html *h, const shown_file *f, const char *summary, size_t rows,
                       const char *headings)
{
    html_put(h,
             "<details%s><summary><b>%s</b>: %s</summary>\n"
             "<table><thead><tr>%s</tr></thead><tbody>\n",
             rows <= MOST_OPEN_ROWS ? " open" : "", f->name, summary, headings);
}

static void close_table(html *h)
{
    html_put(h, "</tbody></table></details>\n");
}

static void put_modules(html *h, const shown_file *f, json modules, const char *remark,
                        const char *heading)
{
    size_t count = json_count(modules);
    open_table(h, f, html_format(h, "%s%s", html_counted(h, (double)count, "layer"), remark), count,
               html_format(h, "<th>Layer</th><th>%s</th>", heading));
    for (json_member m = json_first(modules); m.key; m = json_next(m))
        html_put(h, "<tr><td>%s</td><td>%s</td></tr>\n", html_name(h, m.key),
                 html_text(h, m.value));
    close_table(h);
}

static bool has_raised(const shown_file *f)
{
    return json_count(field_object(f->entry, "raised")) > 0;
}

static void put_raised(html *h, const shown_file *f)
{
    double before = field_number(f->verification, "error_before_repair_percent");
    const char *remark = "";
    if (!isnan(before + f->error))
        remark = html_format(h, "; the error went from %s to %s", html_percent(h, before),
                             html_percent(h, f->error));
    put_modules(h, f, field_object(f->entry, "raised"), remark, "Raised to");
}

void section_raised(html *h, const shown_report *r)
{
    put_section(h, r, (list_section){"raised", "Raised to a safer form", has_raised, put_raised});
}

static bool has_kept(const shown_file *f)
{
    return json_count(field_object(f->entry, "kept_in_float")) > 0;
}

static void put_kept(html *h, const shown_file *f)
{
    put_modules(h, f, field_object(f->entry, "kept_in_float"), "", "Why");
}

void section_kept(html *h, const shown_report *r)
{
    put_section(h, r, (list_section){"kept", "Kept in float", has_kept, put_kept});
}

static bool has_answers(const shown_file *f)
{
    return json_present(field_list(f->verification, "changed_answers"));
}

static void put_sample(html *h, json change)
{
    html_put(h, "<td class=\"sample\">");
    if (field_text(change, "text"))
        html_put(h, "<p>%s</p>", html_text(h, field(change, "text")));
    else
        html_put(h, "<p class=\"quiet\">Random token ids</p>");
    if (field_text(change, "text_pair"))
        html_put(h, "<p class=\"quiet\">%s</p>", html_text(h, field(change, "text_pair")));
    html_put(h, "</td>");
}

static void put_answers(html *h, const shown_file *f)
{
    json changes = field_list(f->verification, "changed_answers");
    size_t listed = json_count(changes);
    double count = fmax(field_number(f->verification, "changed_answer_count"), (double)listed);
    const char *summary =
        html_format(h, "%s of %s changed", html_fixed(h, count, 0),
                    html_counted(h, field_number(f->verification, "samples"), "answer"));
    if (listed == 0) {
        html_put(h, "<p class=\"unfolded\"><b>%s</b>: %s</p>\n", f->name, summary);
        return;
    }
    if (count > (double)listed)
        summary = html_format(h, "%s; these are the %zu shortest", summary, listed);
    open_table(h, f, summary, listed,
               html_format(h, "<th>Text</th><th>fp32</th><th>%s</th>", f->name));
    for (size_t i = 0; i < listed; i++) {
        json change = json_at(changes, i);
        html_put(h, "<tr>");
        put_sample(h, change);
        html_put(h, "<td data-name=\"fp32\">%s</td><td data-name=\"%s\">%s</td></tr>\n",
                 html_text(h, field(change, "fp32")), html_escaped(h, f->precision),
                 html_text(h, field(change, "answer")));
    }
    close_table(h);
}

static void put_cosines(html *h, const shown_file *f)
{
    json changes = field_list(f->verification, "changed_answers");
    size_t listed = json_count(changes);
    open_table(h, f,
               html_format(h, "the %s furthest from fp32", html_counted(h, (double)listed, "text")),
               listed, "<th>Text</th><th>Likeness to fp32</th>");
    for (size_t i = 0; i < listed; i++) {
        html_put(h, "<tr>");
        put_sample(h, json_at(changes, i));
        html_put(h, "<td>%s</td></tr>\n", html_text(h, field(json_at(changes, i), "answer")));
    }
    close_table(h);
}

void section_answers(html *h, const shown_report *r)
{
    if (r->has_cosines)
        put_section(h, r,
                    (list_section){"answers", "Changed embeddings", has_answers, put_cosines});
    else
        put_section(h, r, (list_section){"answers", "Changed answers", has_answers, put_answers});
}
