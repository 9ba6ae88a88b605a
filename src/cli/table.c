/* A conversion's results, for people. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cli.h"

cell size_cell(uint64_t bytes)
{
    cell c;
    if (bytes >= 1000000)
        snprintf(c.text, sizeof c.text, "%.1f MB", (double)bytes / 1e6);
    else
        snprintf(c.text, sizeof c.text, "%.1f kB", (double)bytes / 1e3);
    return c;
}

static cell agreement_cell(const oxp_summary *s, double percent)
{
    cell c = {""};
    if (!isnan(percent) && s->agreement_is_cosine)
        snprintf(c.text, sizeof c.text, "%.4f", percent / 100);
    else if (!isnan(percent) && s->agreement_is_of_frames)
        snprintf(c.text, sizeof c.text, "%.1f %%", percent);
    else if (!isnan(percent))
        snprintf(c.text, sizeof c.text, "%.0f of %zu", percent / 100 * (double)s->samples,
                 s->samples);
    return c;
}

static cell number_cell(double number, const char *unit)
{
    cell c = {""};
    if (!isnan(number))
        snprintf(c.text, sizeof c.text, "%.*f %s", number < 1 ? 2 : 1, number, unit);
    return c;
}

/* `fp32` is NULL if that file is not in the table, or is this one. */
static void print_row(const oxp_summary *s, const oxp_file *f, const oxp_file *fp32, int width)
{
    print_padded(f->path, width);
    printf(" %9s", size_cell(f->bytes).text);
    if (fp32) {
        double change = 100 * ((double)f->bytes / (double)fp32->bytes - 1);
        printf("  %s%2.0f%%", change < 0 ? "−" : "+", fabs(change));
    } else if (s->samples > 0) {
        printf("      ");
    }
    if (s->samples > 0)
        printf("  %13s %8s %10s", agreement_cell(s, f->agreement).text,
               number_cell(f->error, "%").text, number_cell(f->milliseconds_per_text, "ms").text);
    double speed = fp32 ? fp32->milliseconds_per_text / f->milliseconds_per_text : NAN;
    if (f->verdict == OXP_REJECTED)
        print_flag("rejected", false);
    else if (fabs(speed - 1) < 0.05)
        printf("   as fast");
    else if (!isnan(speed))
        printf("   %.1f× %s", speed < 1 ? 1 / speed : speed, speed < 1 ? "slower" : "faster");
    printf("\n");
}

static void print_text_row(const oxp_file *f, int width)
{
    print_padded(f->path, width);
    printf(" %9s  takes %s, opset %" PRId64, size_cell(f->bytes).text,
           f->text_io == OXP_TEXT_BYTES ? "bytes" : "strings", f->opset);
    if (f->verdict == OXP_REJECTED)
        print_flag("rejected", false);
    if (f->verdict == OXP_VERIFIED)
        printf("; checked ids of %zu inputs", f->ids_compared);
    if (f->verdict == OXP_VERIFIED && f->answers_compared > 0)
        printf(", %zu answers", f->answers_compared);
    printf("\n");
}

void print_model(const oxp_report *report)
{
    const oxp_summary *s = oxp_report_summary(report);
    bool millions = s->parameters >= 1000000;
    printf("%s%s%s · %.1f %s parameters\n\n", s->model_type, s->task ? " · " : "",
           s->task ? s->task : "", (double)s->parameters / (millions ? 1e6 : 1e3),
           millions ? "M" : "k");
}

void print_files(const oxp_report *report)
{
    const oxp_summary *s = oxp_report_summary(report);
    int width = 0;
    for (size_t i = 0; i < s->file_count; i++)
        width = widened(width, oxp_report_file(report, i)->path);
    printf("%s%-*s %9s", colour(stdout, "\033[1m"), width, "file", "size");
    const char *same = s->agreement_is_of_frames ? "same frames" : "same answers";
    if (s->samples > 0)
        printf("        %13s %8s %10s", s->agreement_is_cosine ? "cosine" : same, "error",
               s->takes_text ? "per text" : "per sample");
    printf("%s\n", colour(stdout, "\033[0m"));
    const oxp_file *first = oxp_report_file(report, 0);
    for (size_t i = 0; i < s->file_count; i++) {
        bool after_fp32 = i > 0 && strcmp(first->precision, "fp32") == 0;
        const oxp_file *f = oxp_report_file(report, i);
        if (f->text_io)
            print_text_row(f, width);
        else
            print_row(s, f, after_fp32 ? first : NULL, width);
    }
}
