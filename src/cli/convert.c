#include "cli.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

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

static int run(const arguments *args)
{
    oxp_convert_options o;
    if (!export_read_options(args, &o) || !verification_read_options(args, &o))
        return EXIT_USAGE;
    if (o.verify)
        reuse_freed_memory();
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
