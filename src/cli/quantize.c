/* `quantize` and `optimize`, which differ only in whether the precision changes. */
#include "cli.h"

static const option rewrite_options[] = {
    {"output", 'o', "OUT.onnx", "The new file; it may be the same"},
    {"opset", 0, "N", "Raise an older opset to this, at most 21"},
    {"shape", 0, "NAME=2x128", "The shape of a seeded input"},
    {0},
};

static const option quantize_options[] = {
    {"precision", 'p', "NAME", "The precision (default: int8)"},
    {0},
};

static const option optimize_options[] = {
    {"external-data", 0, NULL, "Put weights in <file>.onnx_data"},
    {0},
};

static void print_results(const oxp_report *report)
{
    print_files(report);
    print_whereabouts(report, "the original");
}

static int rewrite(const arguments *args, export_call *call)
{
    oxp_convert_options o;
    oxp_convert_options_init(&o, sizeof o);
    o.shapes = option_list(args, "shape");
    if (!precision_read_options(args, &o) || !verification_read_options(args, &o) ||
        !option_int(args, "opset", 7, 21, &o.least_opset))
        return EXIT_USAGE;
    return export_run(args, &o, call, has_option(args, "quiet") ? NULL : print_results);
}

static int quantize(const arguments *args)
{
    return rewrite(args, oxp_quantize);
}

static int optimize(const arguments *args)
{
    return rewrite(args, oxp_optimize);
}

const command command_quantize = {
    .name = "quantize",
    .operands = "IN.onnx -o OUT.onnx",
    .summary = "Write any .onnx file in another precision, and verify it",
    .options = quantize_options,
    .shared_options = {rewrite_options, precision_options, calibration_options,
                       verification_options, column_options},
    .most_words = 1,
    .run = quantize,
};

const command command_optimize = {
    .name = "optimize",
    .operands = "IN.onnx -o OUT.onnx",
    .summary = "Infer shapes, fold constants and clean up any .onnx file",
    .options = optimize_options,
    .shared_options = {rewrite_options, verification_options, column_options},
    .most_words = 1,
    .run = optimize,
};
