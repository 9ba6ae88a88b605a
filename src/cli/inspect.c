#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "cli.h"

/* False past the last. */
static bool print_port(const char *title, const oxp_port *port)
{
    if (!port)
        return false;
    printf("%-8s", title);
    print_text(port->name);
    printf(": %s ", port->type);
    print_text(port->shape);
    printf("\n");
    return true;
}

static void print_plan(const oxp_report *report)
{
    print_model(report);
    for (size_t i = 0; print_port("input", oxp_report_input(report, i));)
        i++;
    for (size_t i = 0; print_port("output", oxp_report_output(report, i));)
        i++;
    printf("\n");
    print_files(report);
}

static void print_contents(const oxp_onnx *opened, const char *path)
{
    const oxp_onnx_summary *s = oxp_onnx_about(opened);
    print_text(s->producer && s->producer[0] ? s->producer : path);
    printf(" · IR %" PRId64 " · opset %" PRId64 " · %s%s\n\n", s->ir_version, s->opset,
           s->oldest_runtime ? "from ONNX Runtime " : "needs a recent ONNX Runtime",
           s->oldest_runtime ? s->oldest_runtime : "");
    for (size_t i = 0; print_port("input", oxp_onnx_input(opened, i));)
        i++;
    for (size_t i = 0; print_port("output", oxp_onnx_output(opened, i));)
        i++;
    const char *name = NULL;
    uint64_t count = 0;
    for (size_t i = 0; (name = oxp_onnx_constant_type(opened, i, &count)); i++)
        printf("%s%10s  of %s\n", i == 0 ? "\n" : "", size_cell(count).text, name);
    for (size_t i = 0; (name = oxp_onnx_operator(opened, i, &count)); i++) {
        printf("%s%10" PRIu64 "  ", i == 0 ? "\n" : "", count);
        print_text(name);
        printf("\n");
    }
}

/* A missing "model.onnx" should not be looked for on the hub. */
static bool means_a_file(const char *name)
{
    struct stat facts;
    const char *dot = strrchr(name, '.');
    if (dot && strcmp(dot, ".pt2") == 0)
        return false;
    return stat(name, &facts) == 0 ? !S_ISDIR(facts.st_mode) : dot && strcmp(dot, ".onnx") == 0;
}

static int run(const arguments *args)
{
    if (!means_a_file(args->words[0])) {
        oxp_convert_options o;
        return export_read_options(args, &o) ? export_run(args, &o, oxp_inspect, print_plan)
                                             : EXIT_USAGE;
    }
    for (size_t i = 0; i < MOST_SHARED; i++) {
        for (const option *o = args->command->shared_options[i]; o && o->name; o++) {
            if (has_option(args, o->name) &&
                !usage_error(args->command, "--%s is for a checkpoint, not for a file", o->name))
                return EXIT_USAGE;
        }
    }
    return examine_file(args, false, print_contents);
}

const command command_inspect = {
    .name = "inspect",
    .operands = "FILE|MODEL",
    .summary = "Show what is in an .onnx file, or what convert would write",
    .shared_options = {export_options, precision_options, text_io_options},
    .most_words = 1,
    .run = run,
};
