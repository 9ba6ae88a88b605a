#include <errno.h>
#include <signal.h>
#include <string.h>

#include "cli.h"

const command *const commands[] = {&command_convert,    &command_quantize,
                                   &command_optimize,   &command_text_io,
                                   &command_check,      &command_inspect,
                                   &command_run,        &command_compare,
                                   &command_eval,       &command_bench,
                                   &command_tokenize,   &command_manual,
                                   &command_completion, NULL};

static int print_version(void)
{
    char runtime[1024];
    oxp_error failure;
    bool found = oxp_describe_runtime(runtime, sizeof runtime, &failure) == OXP_OK;
    printf("onnxpress %s\nONNX Runtime: %s%s\nVector instructions: %s\n", oxp_version(),
           found ? "" : "none; ", found ? runtime : failure.message, oxp_vector_instructions());
    return EXIT_DONE;
}

static int dispatch(const arguments *args)
{
    const command *c = args->command;
    if (has_option(args, "help")) {
        print_help(c);
        return EXIT_DONE;
    }
    if (has_option(args, "version"))
        return print_version();
    if (args->word_count == 0 && c->operands[0] != '[' && c->most_words > 0)
        usage_error(c, "%s needs %.*s", c->name, (int)strcspn(c->operands, " "), c->operands);
    else if (args->word_count > c->most_words)
        usage_error(c, "%s does not know what to do with \"%s\"", c->name,
                    args->words[c->most_words]);
    else
        return c->run(args);
    return EXIT_USAGE;
}

static int run(int count, char **words)
{
    if (count == 0) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    if (strcmp(words[0], "--version") == 0)
        return print_version();
    if (strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0 ||
        strcmp(words[0], "help") == 0) {
        print_overview(stdout);
        return EXIT_DONE;
    }
    const char *near = NULL;
    for (const command *const *c = commands; *c; c++) {
        near = oxp_nearer_name(words[0], near, (*c)->name);
        if (strcmp(words[0], (*c)->name) != 0)
            continue;
        arguments args;
        int status = EXIT_USAGE;
        if (arguments_parse(&args, *c, count - 1, words + 1))
            status = dispatch(&args);
        else if (!args.words || !args.options) /* memory ran out */
            status = EXIT_FAILED;
        arguments_free(&args);
        return status;
    }
    usage_error(NULL, "there is no command \"%s\"%s%s%s", words[0], near ? "; did you mean " : "",
                near ? near : "", near ? "?" : "");
    return EXIT_USAGE;
}

int main(int argc, char **argv)
{
    /* Past a limit on file size, a write should fail with a message, not end the process. */
    signal(SIGXFSZ, SIG_IGN);
    int status = run(argc > 0 ? argc - 1 : 0, argv + 1);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "onnxpress: cannot write to standard output: %s\n", strerror(errno));
        return EXIT_FAILED;
    }
    return status;
}
