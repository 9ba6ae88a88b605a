#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

static const option options[] = {
    {"data", 0, "FILE", "Inputs: an .npz, a folder of them, or texts"},
    {"shape", 0, "NAME=2x128", "The shape of a synthetic input"},
    {"max-error", 0, "PERCENT", "The relative error allowed (default: 1)"},
    {"rtol", 0, "X", "Judge each element, as NumPy's allclose does"},
    {"atol", 0, "X", "Likewise"},
    {0},
};

static bool option_tolerance(const arguments *args, const char *name, double *number)
{
    const char *text = option_text(args, name);
    if (!text)
        return true;
    char *end = NULL;
    *number = strtod(text, &end);
    return (end != text && *end == '\0' && *number >= 0 && isfinite(*number)) ||
           usage_error(args->command, "--%s takes a number such as 1e-4, not \"%s\"", name, text);
}

static void print_output(const oxp_difference *d, bool has_tolerance, int width)
{
    print_padded(d->name, width);
    if (isnan(d->largest))
        printf("  %31s", "another shape");
    else
        printf("  %9.3g %%  %18.3g", d->error, d->largest);
    if (has_tolerance && !isnan(d->largest))
        printf("  %" PRIu64 " of %" PRIu64, d->out_of_tolerance, d->elements);
    if (!d->agrees)
        print_flag("differs", false);
    printf("\n");
}

static void print_comparison(const oxp_comparison *result)
{
    const oxp_comparison_summary *s = oxp_comparison_about(result);
    const oxp_difference *d = NULL;
    int width = (int)strlen("output");
    for (size_t i = 0; (d = oxp_comparison_output(result, i)); i++)
        width = widened(width, d->name);
    printf("%s%-*s  %11s  %18s%s%s\n", colour(stdout, "\033[1m"), width, "output", "error",
           "largest difference", s->has_tolerance ? "  out of tolerance" : "",
           colour(stdout, "\033[0m"));
    for (size_t i = 0; (d = oxp_comparison_output(result, i)); i++)
        print_output(d, s->has_tolerance, width);
    printf("\n");
    if (!isnan(s->agreement) && s->agreement_is_cosine)
        printf("Mean cosine: %.4f\n", s->agreement / 100);
    else if (!isnan(s->agreement))
        printf("Same answers: %.0f of %zu\n", s->agreement / 100 * (double)s->samples, s->samples);
    printf("They %s on %zu sample%s (", s->agrees ? "agree" : "differ", s->samples,
           s->samples == 1 ? "" : "s");
    print_text(s->sample_origin);
    printf(").\n");
}

static int run(const arguments *args)
{
    oxp_compare_options o;
    oxp_compare_options_init(&o, sizeof o);
    o.data = option_text(args, "data");
    o.text_column = option_list(args, "text-column");
    o.label_column = option_text(args, "label-column");
    o.shapes = option_list(args, "shape");
    if (args->word_count < 2) {
        usage_error(args->command, "compare needs a second file, or an .npz of expected outputs");
        return EXIT_USAGE;
    }
    if (!option_threads(args, &o.threads) || !option_tolerance(args, "rtol", &o.rtol) ||
        !option_tolerance(args, "atol", &o.atol) ||
        !option_percent(args, "max-error", INFINITY, &o.max_error))
        return EXIT_USAGE;
    display d = display_start(args);
    o.progress = display_progress;
    o.user = &d;
    oxp_comparison *result = NULL;
    oxp_error failure;
    oxp_status status = oxp_compare(args->words[0], args->words[1], &o, &result, &failure);
    display_finish(&d);
    if (result && has_option(args, "json"))
        puts(oxp_comparison_json(result));
    else if (result && !has_option(args, "quiet"))
        print_comparison(result);
    oxp_comparison_free(result);
    return status == OXP_OK ? EXIT_DONE : report_error(&failure);
}

const command command_compare = {
    .name = "compare",
    .operands = "FILE REFERENCE",
    .summary = "Say whether an .onnx file agrees with another, or with saved outputs",
    .options = options,
    .shared_options = {column_options},
    .most_words = 2,
    .run = run,
};
