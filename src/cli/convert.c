#include "cli.h"

static const option options[] = {
    {"output", 'o', "DIR", "Where the results go (default: <name>-onnx)"},
    {"quick", 0, NULL, "Never run the model; needs no ONNX Runtime"},
    {"no-verify", 0, NULL, "Do not verify the files"},
    {"no-calibrate", 0, NULL, "Quantise from the weights alone, as is the default"},
    {"data", 0, "FILE", "Samples to verify on (default: built-in ones)"},
    {"min-agreement", 0, "PERCENT", "The share of answers that must equal fp32's"},
    {"max-error", 0, "PERCENT", "How far outputs may lie from fp32's"},
    {0},
};

static bool read_options(const arguments *args, oxp_convert_options *o)
{
    if (!export_read_options(args, o))
        return false;
    o->output = option_text(args, "output");
    o->data = option_text(args, "data");
    o->verify = !has_option(args, "quick") && !has_option(args, "no-verify");
    if (!o->verify &&
        (o->data || has_option(args, "min-agreement") || has_option(args, "max-error")))
        return usage_error(args->command,
                           "--data, --min-agreement and --max-error need verification, "
                           "which --quick and --no-verify leave out");
    return option_percent(args, "min-agreement", 100, &o->min_agreement) &&
           option_percent(args, "max-error", 1e9, &o->max_error);
}

static void print_results(const oxp_report *report)
{
    const oxp_summary *s = oxp_report_summary(report);
    print_model(report);
    print_files(report);
    printf("\nIn ");
    print_text(stdout, s->folder);
    if (s->samples == 0) {
        printf("; not verified.\n");
        return;
    }
    printf("; run on %zu samples (", s->samples);
    print_text(stdout, s->sample_origin);
    printf(") and compared with the fp32 graph.\n");
}

static int run(const arguments *args)
{
    oxp_convert_options o;
    if (!read_options(args, &o))
        return EXIT_USAGE;
    return export_run(args, &o, oxp_convert, has_option(args, "quiet") ? NULL : print_results);
}

const command command_convert = {
    .name = "convert",
    .operands = "MODEL",
    .summary = "Export, quantise and verify a checkpoint's folder or a hub id",
    .options = options,
    .shared_options = export_options,
    .most_words = 1,
    .run = run,
};
