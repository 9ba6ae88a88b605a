#include "cli.h"

static const option options[] = {
    {"output", 'o', "DIR", "Where the results go (default: <name>-onnx)"},
    {0},
};

static void print_results(const oxp_report *report)
{
    print_model(report);
    print_files(report);
    print_whereabouts(report, "the fp32 graph");
}

static int run(const arguments *args)
{
    oxp_convert_options o;
    if (!export_read_options(args, &o) || !verification_read_options(args, &o))
        return EXIT_USAGE;
    return export_run(args, &o, oxp_convert, has_option(args, "quiet") ? NULL : print_results);
}

const command command_convert = {
    .name = "convert",
    .operands = "MODEL",
    .summary = "Export, quantise and verify a checkpoint's folder or a hub id",
    .options = options,
    .shared_options = {export_options, precision_options, text_io_options, calibration_options,
                       verification_options, column_options},
    .most_words = 1,
    .run = run,
};
