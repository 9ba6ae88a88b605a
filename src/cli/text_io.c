#include <limits.h>

#include "cli.h"

static const option options[] = {
    {"output", 'o', "OUT.onnx", "The new file"},
    {"tokenizer", 0, "MODEL", "A folder or hub id (default: the file's folder)"},
    {"task", 0, "NAME", "The task (default: read from config.json)"},
    {"max-length", 0, "N", "The most tokens in a row"},
    {"overlap", 0, "N", "Without IN.onnx: give windows that share N tokens"},
    {"fix", 0, "sequence_length=N", "Without IN.onnx: cut and pad every row to N"},
    {"external-data", 0, NULL, "Put weights in <file>.onnx_data"},
    {"quick", 0, NULL, "Never run the model; needs no ONNX Runtime"},
    {"no-verify", 0, NULL, "Do not verify the result"},
    {"data", 0, "FILE", "Samples to verify on (default: built-in ones)"},
    {0},
};

static void print_results(const oxp_report *report)
{
    print_files(report);
    printf("\nIn ");
    print_text(oxp_report_summary(report)->folder);
    puts(oxp_report_file(report, 0)->verdict == OXP_NOT_VERIFIED ? "; not verified." : ".");
}

static int run(const arguments *args)
{
    oxp_convert_options o;
    oxp_convert_options_init(&o, sizeof o);
    o.task = option_text(args, "task");
    o.fix = option_list(args, "fix");
    o.tokenizer = option_text(args, "tokenizer");
    if (!text_io_read_options(args, &o) || !verification_read_options(args, &o) ||
        !option_int(args, "max-length", 1, INT_MAX, &o.max_length) ||
        !option_int(args, "overlap", 0, INT_MAX, &o.overlap))
        return EXIT_USAGE;
    return export_run(args, &o, oxp_text_io, has_option(args, "quiet") ? NULL : print_results);
}

const command command_text_io = {
    .name = "text-io",
    .operands = "[IN.onnx] -o OUT.onnx",
    .summary = "Make an .onnx file take text and give answers, or only tokenize",
    .options = options,
    .shared_options = {text_io_options, column_options},
    .most_words = 1,
    .run = run,
};
