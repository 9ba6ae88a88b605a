/* The table of files, under a line that sums up their verdicts. */
#include "base/text.h"
#include "page/sections.h"

static size_t count_run(const shown_report *r)
{
    size_t count = 0;
    for (size_t i = 0; i < r->count; i++)
        count += json_present(r->files[i].verification);
    return count;
}

static void put_summary(html *h, const shown_report *r)
{
    size_t verified = 0;
    size_t rejected = 0;
    for (size_t i = 0; i < r->count; i++) {
        verified += r->files[i].verified;
        rejected += r->files[i].rejected;
    }
    size_t untried = r->count - verified - rejected;
    const char *mood = untried > 0 ? "doubt" : "good";
    html_put(h, "<p id=\"summary\" class=\"%s\">", rejected > 0 ? "bad" : mood);
    if (untried == r->count)
        html_put(h, "<b>Nothing was verified.</b> These files may give wrong "
                    "answers. Convert without <code>--quick</code> to check them.");
    else
        html_put(h, "<b>%zu of %s passed verification.</b>", verified,
                 html_counted(h, (double)r->count, "file"));
    if (rejected > 0)
        html_put(h, " %zu %s rejected.", rejected, rejected == 1 ? "was" : "were");
    if (untried > 0 && untried < r->count)
        html_put(h, " %zu %s not verified.", untried, untried == 1 ? "was" : "were");
    html_put(h, "</p>\n");
}

/* `name` heads the figure on a narrow screen, where each row becomes a block. */
static void put_figure(html *h, const char *name, const char *figure, const char *remark)
{
    html_put(h, "<td class=\"figure\" data-name=\"%s\">%s", name, figure);
    if (figure[0] != '\0' && remark[0] != '\0')
        html_put(h, " <small>%s</small>", remark);
    html_put(h, "</td>");
}

static void put_size(html *h, const shown_file *f, const shown_file *fp32)
{
    const char *remark = "";
    if (fp32 && fp32->bytes > 0)
        remark = html_format(h, "%s%% of fp32", html_fixed(h, 100 * f->bytes / fp32->bytes, 0));
    put_figure(h, "Size", html_size(h, f->bytes), remark);
}

static const char *agreement_name(const shown_report *r)
{
    return r->has_cosines ? "Mean cosine" : "Same answers";
}

static void put_agreement(html *h, const shown_report *r, const shown_file *f)
{
    double share = field_number(f->verification, "agreement_percent") / 100;
    double samples = field_number(f->verification, "samples");
    const char *figure = "";
    if (r->has_cosines)
        figure = html_fixed(h, share, 4);
    else if (!isnan(share * samples))
        figure = html_format(h, "%s of %s", html_fixed(h, share * samples, 0),
                             html_fixed(h, samples, 0));
    put_figure(h, agreement_name(r), figure, "");
}

static void put_error(html *h, const shown_file *f)
{
    double limit = field_number(f->verification, "max_error_percent");
    put_figure(h, "Error", html_percent(h, f->error),
               isnan(limit) ? "" : html_format(h, "limit %s", html_percent(h, limit)));
}

/* Files of different conversions may have been timed on other texts, or with other threads. */
static bool timed_alike(json a, json b)
{
    return text_equal(field_text(a, "data"), field_text(b, "data")) &&
           field_number(a, "threads") == field_number(b, "threads");
}

static void put_time(html *h, const shown_file *f, const shown_file *fp32)
{
    const char *figure = "";
    const char *remark = "";
    if (f->milliseconds > 0)
        figure =
            html_format(h, "%s ms", html_fixed(h, f->milliseconds, f->milliseconds < 1 ? 2 : 1));
    if (fp32 && fp32->milliseconds > 0 && timed_alike(f->verification, fp32->verification)) {
        double speed = fp32->milliseconds / f->milliseconds;
        remark = html_format(h, "%s× %s", html_fixed(h, fmax(speed, 1 / speed), 1),
                             speed < 1 ? "slower" : "faster");
        if (fmax(speed, 1 / speed) < 1.05)
            remark = "as fast";
    }
    put_figure(h, "Per text", figure, remark);
}

static void put_row(html *h, const shown_report *r, const shown_file *f, bool with_trials)
{
    const shown_file *fp32 = f != r->files && r->files[0].is_reference ? r->files : NULL;
    const char *mood = f->verified ? "good" : "doubt";
    html_put(h, "<tbody><tr><th scope=\"row\"><bdi>%s</bdi> <small>%s</small></th>",
             html_escaped(h, f->precision), html_text(h, field(f->entry, "path")));
    put_size(h, f, fp32);
    if (with_trials) {
        put_agreement(h, r, f);
        put_error(h, f);
        put_time(h, f, fp32);
    }
    html_put(h, "<td class=\"verdict\"><span class=\"%s\">%s</span></td></tr>\n",
             f->rejected ? "bad" : mood, html_text(h, field(f->entry, "status")));
    if (field_text(f->entry, "reason"))
        html_put(h, "<tr class=\"reason\"><td colspan=\"%d\">%s: %s</td></tr>\n",
                 with_trials ? 6 : 3, f->rejected ? "Rejected" : "Not verified",
                 html_text(h, field(f->entry, "reason")));
    html_put(h, "</tbody>\n");
}

void section_files(html *h, const shown_report *r)
{
    bool with_trials = count_run(r) > 0;
    put_summary(h, r);
    html_put(h, "<table id=\"files\">\n<thead><tr><th>File</th><th class=\"figure\">Size</th>");
    if (with_trials)
        html_put(h,
                 "<th class=\"figure\">%s</th><th class=\"figure\">Error</th>"
                 "<th class=\"figure\">Per text</th>",
                 agreement_name(r));
    html_put(h, "<th class=\"verdict\">Verdict</th></tr></thead>\n");
    for (size_t i = 0; i < r->count; i++)
        put_row(h, r, &r->files[i], with_trials);
    html_put(h, "</table>\n");
}
