#include <string.h>

#include "cli.h"

static const option options[] = {
    {"output", 'o', "DIR", "Where the results go (default: <name>-onnx)"},
    {"precision", 'p', "LIST", "Precisions, or all (default: fp32,int8)"},
    {"task", 0, "NAME", "The task (default: read from the checkpoint)"},
    {"quick", 0, NULL, "Never run the model; needs no ONNX Runtime"},
    {"no-verify", 0, NULL, "Do not verify the files"},
    {"data", 0, "FILE", "Samples to verify on (default: built-in ones)"},
    {"min-agreement", 0, "PERCENT", "The share of answers that must equal fp32's"},
    {"max-error", 0, "PERCENT", "How far outputs may lie from fp32's"},
    {"opset", 0, "N", "ONNX opset, 14 to 21 (default: 17)"},
    {"padding", 0, "skip|keep", "Whether padded tokens are computed"},
    {"external-data", 0, NULL, "Put weights in <file>.onnx_data"},
    {0},
};

static bool read_padding(const arguments *args, oxp_padding *padding)
{
    const char *choice = option_text(args, "padding");
    if (choice && strcmp(choice, "skip") != 0 && strcmp(choice, "keep") != 0)
        return usage_error(args->command, "--padding takes skip or keep, not \"%s\"", choice);
    if (choice)
        *padding = strcmp(choice, "skip") == 0 ? OXP_PADDING_SKIP : OXP_PADDING_KEEP;
    return true;
}

static bool read_options(const arguments *args, oxp_convert_options *o)
{
    oxp_convert_options_init(o, sizeof *o);
    o->output = option_text(args, "output");
    o->precisions = option_text(args, "precision");
    o->task = option_text(args, "task");
    o->data = option_text(args, "data");
    o->external_data = has_option(args, "external-data");
    o->verify = !has_option(args, "quick") && !has_option(args, "no-verify");
    if (!o->verify &&
        (o->data || has_option(args, "min-agreement") || has_option(args, "max-error")))
        return usage_error(args->command,
                           "--data, --min-agreement and --max-error need verification, "
                           "which --quick and --no-verify leave out");
    return option_percent(args, "min-agreement", 100, &o->min_agreement) &&
           option_percent(args, "max-error", 1e9, &o->max_error) &&
           option_int(args, "opset", 14, 21, &o->opset) && option_threads(args, &o->threads) &&
           read_padding(args, &o->padding);
}

static int run(const arguments *args)
{
    oxp_convert_options o;
    if (!read_options(args, &o))
        return EXIT_USAGE;
    display d = display_start(args);
    o.progress = display_progress;
    o.user = &d;
    oxp_report *report = NULL;
    oxp_error failure;
    oxp_status status = oxp_convert(args->words[0], &o, &report, &failure);
    display_finish(&d);
    if (report && has_option(args, "json"))
        puts(oxp_report_json(report));
    else if (report && !has_option(args, "quiet"))
        print_table(report);
    oxp_report_free(report);
    return status == OXP_OK ? EXIT_DONE : report_error(&failure);
}

const command command_convert = {
    .name = "convert",
    .operands = "MODEL",
    .summary = "Export, quantise and verify a checkpoint's folder or a hub id",
    .options = options,
    .most_words = 1,
    .run = run,
};
