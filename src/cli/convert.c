#include <stdlib.h>

#include "cli.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

static const option options[] = {
    {"output", 'o', "DIR", "Where the results go (default: <name>-onnx)"},
    {"model", 'm', "MODEL", "The model, as Optimum spells it"},
    {"dtype", 0, "fp32|fp16", "One precision, as Optimum spells it"},
    {"cache-dir", 0, "DIR", "The hub's cache (default: HF_HUB_CACHE)"},
    {0},
};

static void print_results(const oxp_report *report)
{
    print_model(report);
    print_files(report);
    print_whereabouts(report, "the fp32 graph");
}

/* Each session frees hundreds of megabytes that the next one needs. By default glibc gives them
 * back to the system, or keeps them for one thread, and every page then faults again. These
 * settings hold for the whole process, so the library leaves them to its caller. */
static void reuse_freed_memory(void)
{
#ifdef __GLIBC__
    enum { LARGEST_REUSED = 32 << 20, MOST_KEPT = 512 << 20 };
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, LARGEST_REUSED);
    mallopt(M_TRIM_THRESHOLD, MOST_KEPT);
#endif
}

static bool read_optimums_spellings(const arguments *args, oxp_convert_options *o)
{
    const command *c = args->command;
    if (args->word_count > 1 && o->output)
        return usage_error(c, "the output folder is given twice, as \"%s\" and with -o",
                           args->words[1]);
    if (has_option(args, "dtype") && o->precisions)
        return usage_error(c, "--dtype and --precision both choose the precision; give one");
    o->output = args->word_count > 1 ? args->words[1] : o->output;
    o->precisions = o->precisions ? o->precisions : option_text(args, "dtype");
    const char *cache = option_text(args, "cache-dir");
    if (cache && setenv("HF_HUB_CACHE", cache, 1) != 0)
        return usage_error(c, "out of memory");
    return option_either(args, "dtype", "fp32", "fp16", &(int){0});
}

static int run(const arguments *args)
{
    oxp_convert_options o;
    if (!export_read_options(args, &o) || !verification_read_options(args, &o) ||
        !read_optimums_spellings(args, &o))
        return EXIT_USAGE;
    if (o.verify)
        reuse_freed_memory();
    return export_run(args, &o, oxp_convert, has_option(args, "quiet") ? NULL : print_results);
}

const command command_convert = {
    .name = "convert",
    .operands = "MODEL [DIR]",
    .summary = "Export, quantise and verify a checkpoint, a hub id or a .pt2 archive",
    .options = options,
    .shared_options = {export_options, precision_options, text_io_options, calibration_options,
                       verification_options, column_options},
    .most_words = 2,
    .run = run,
};
