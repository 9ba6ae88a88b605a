/* What the verdicts rest on, and what they do not show. */
#include "base/text.h"
#include "page/sections.h"

/* Completes "int8 and int4: ...", or gives NULL if it does not concern the file. */
typedef const char *statement(html *h, const shown_file *f);

static bool is_built_in(json run)
{
    return text_equal(field_text(run, "data"), "built-in samples");
}

static const char *samples_of(html *h, json run)
{
    if (is_built_in(run))
        return html_format(h, "<b>%s</b>",
                           html_counted(h, field_number(run, "samples"), "built-in sample"));
    return html_format(h, "<b>%s</b> (%s)", html_counted(h, field_number(run, "samples"), "sample"),
                       html_text(h, field(run, "data")));
}

static const char *verified_on(html *h, const shown_file *f)
{
    json v = f->verification;
    if (isnan(field_number(v, "samples")))
        return NULL;
    const char *lengths = "";
    if (!isnan(field_number(v, "shortest") + field_number(v, "longest")))
        lengths =
            html_format(h, " of %s to %s tokens", html_fixed(h, field_number(v, "shortest"), 0),
                        html_fixed(h, field_number(v, "longest"), 0));
    return html_format(h, "run on %s%s, in ONNX Runtime %s with %s.%s", samples_of(h, v), lengths,
                       html_text(h, field(v, "onnxruntime")),
                       html_counted(h, field_number(v, "threads"), "thread"),
                       field_is_true(v, "synthetic")
                           ? " These are made from random numbers, and are not real inputs."
                           : "");
}

static const char *text_compared_on(html *h, const shown_file *f)
{
    json v = field_object(f->entry, "text_verification");
    if (isnan(field_number(v, "ids_compared") + field_number(v, "answers_compared")))
        return NULL;
    return html_format(h,
                       "the token ids of <b>%s</b> (%s, and some awkward texts) and <b>%s</b> "
                       "were compared with onnxpress’s own tokenizer and decoder.",
                       html_counted(h, field_number(v, "ids_compared"), "input"),
                       html_text(h, field(v, "data")),
                       html_counted(h, field_number(v, "answers_compared"), "answer"));
}

static const char *calibrated_on(html *h, const shown_file *f)
{
    json c = field_object(f->entry, "calibration");
    if (isnan(field_number(c, "samples")))
        return NULL;
    const char *method = html_text(h, field(c, "method"));
    return html_format(h, "calibrated on %s%s%s.%s", samples_of(h, c),
                       method[0] ? "; method: " : "", method,
                       field_is_true(c, "synthetic")
                           ? " These are made from random numbers, and are not real inputs."
                           : "");
}

/* Files of which the same is said share a line. */
static void put_statements(html *h, const shown_report *r, statement *say)
{
    const char **said = arena_new(&h->memory, const char *, r->count);
    h->out.failed |= !said;
    for (size_t i = 0; said && i < r->count; i++)
        said[i] = say(h, &r->files[i]);
    for (size_t i = 0; said && i < r->count; i++) {
        if (!said[i])
            continue;
        html_put(h, "<li>%s", r->files[i].name);
        for (size_t k = i + 1; k < r->count; k++) {
            if (text_equal(said[k], said[i])) {
                html_put(h, ", %s", r->files[k].name);
                said[k] = NULL;
            }
        }
        html_put(h, ": %s</li>\n", said[i]);
    }
}

/* With no change in n samples, the rate of changes is below 1 - 0.05^(1/n) with 95% confidence. */
static void put_sample_caveat(html *h, const shown_report *r)
{
    double fewest = NAN;
    bool all_own = true;
    for (const shown_file *f = r->files; f < r->files + r->count; f++) {
        if (isnan(f->error))
            continue;
        fewest = fmin(fewest, field_number(f->verification, "samples"));
        all_own &= !is_built_in(f->verification) && !field_is_true(f->verification, "synthetic");
    }
    if (!(fewest > 0))
        return;
    html_put(h,
             "<li>A fault that strikes fewer than %s of such inputs can slip through %s.%s</li>\n",
             html_percent(h, 100 * (1 - pow(0.05, 1 / fewest))), html_counted(h, fewest, "sample"),
             all_own ? "" : " <code>--data</code> verifies on samples of your own.");
    html_put(h, "<li>Error is the relative distance of a file’s outputs from fp32’s.</li>\n");
}

void section_evidence(html *h, const shown_report *r)
{
    html_put(h, "<section id=\"evidence\">\n<h2>What was checked</h2>\n<ul>\n");
    put_statements(h, r, verified_on);
    put_statements(h, r, text_compared_on);
    put_statements(h, r, calibrated_on);
    put_sample_caveat(h, r);
    if (!field_is_true(r->report, "compared_with_original_model"))
        html_put(h,
                 "<li>The fp32 graph was not compared with the original model in PyTorch.</li>\n");
    html_put(h, "</ul>\n</section>\n");
}
