/* The options and the last line that `convert`, `quantize` and `optimize` share. */
#include "cli.h"

const option calibration_options[] = {
    {"calibration", 0, "FILE", "Samples to calibrate on (default: built-in ones)"},
    {"calibration-method", 0, "NAME", "For static: least-error, min-max or percentile"},
    {"no-calibrate", 0, NULL, "Work from the weights alone"},
    {0},
};

const option verification_options[] = {
    {"quick", 0, NULL, "Never run the model; needs no ONNX Runtime"},
    {"no-verify", 0, NULL, "Do not verify the result"},
    {"data", 0, "FILE", "Samples to verify on (default: built-in ones)"},
    {"min-agreement", 0, "PERCENT", "The share of answers that must equal fp32's"},
    {"max-error", 0, "PERCENT", "How far outputs may lie from fp32's"},
    {0},
};

bool verification_read_options(const arguments *args, oxp_convert_options *o)
{
    o->output = option_text(args, "output");
    o->data = option_text(args, "data");
    o->text_column = option_list(args, "text-column");
    o->label_column = option_text(args, "label-column");
    o->external_data = has_option(args, "external-data");
    o->verify = !has_option(args, "quick") && !has_option(args, "no-verify");
    o->calibration = option_text(args, "calibration");
    o->calibration_method = option_text(args, "calibration-method");
    o->calibrate = !has_option(args, "quick") && !has_option(args, "no-calibrate");
    if (!o->verify &&
        (o->data || has_option(args, "min-agreement") || has_option(args, "max-error")))
        return usage_error(args->command,
                           "--data, --min-agreement and --max-error need verification, "
                           "which --quick and --no-verify leave out");
    return option_percent(args, "min-agreement", 100, &o->min_agreement) &&
           option_percent(args, "max-error", 1e9, &o->max_error) &&
           option_threads(args, &o->threads);
}

void print_whereabouts(const oxp_report *report, const char *reference)
{
    const oxp_summary *s = oxp_report_summary(report);
    printf("\nIn ");
    print_text(s->folder);
    if (s->samples == 0) {
        printf("; not verified.\n");
        return;
    }
    printf("; run on %zu sample%s (", s->samples, s->samples == 1 ? "" : "s");
    print_text(s->sample_origin);
    printf(") and compared with %s.\n", reference);
}
