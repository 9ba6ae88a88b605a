#include "cli.h"

int examine_file(const arguments *args, bool check, void (*print)(const oxp_onnx *, const char *))
{
    oxp_onnx_options o;
    oxp_onnx_options_init(&o, sizeof o);
    display d = display_start(args);
    o.check = check;
    o.progress = display_progress;
    o.user = &d;
    oxp_onnx *opened = NULL;
    oxp_error failure;
    oxp_onnx_open(args->words[0], &o, &opened, &failure);
    display_finish(&d);
    if (!opened)
        return report_error(&failure);
    if (has_option(args, "json"))
        puts(oxp_onnx_json(opened));
    else if (print)
        print(opened, args->words[0]);
    oxp_onnx_free(opened);
    return EXIT_DONE;
}

static void print_verdict(const oxp_onnx *opened, const char *path)
{
    const char *version = oxp_onnx_about(opened)->loaded_by;
    print_text(path);
    if (version)
        printf(" is valid, and ONNX Runtime %s loads it.\n", version);
    else
        printf(" is well formed. Its operators were not checked, as that takes ONNX Runtime.\n");
}

static int run(const arguments *args)
{
    return examine_file(args, true, has_option(args, "quiet") ? NULL : print_verdict);
}

const command command_check = {
    .name = "check",
    .operands = "FILE",
    .summary = "Say whether an .onnx file is valid, and whether it loads",
    .most_words = 1,
    .run = run,
};
