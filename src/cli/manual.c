/* The man page, from the tables of commands and options. */
#include "cli.h"

static void put_roff(const char *text)
{
    fputs("\\&", stdout); /* so that no line starts with a full stop */
    for (; *text; text++) {
        if (*text == '-' || *text == '\\')
            putchar('\\');
        putchar(*text == '\\' ? 'e' : *text);
    }
}

static void put_entry(const char *term, const char *meaning)
{
    fputs(".TP\n\\fB", stdout);
    put_roff(term);
    fputs("\\fR\n", stdout);
    put_roff(meaning);
    putchar('\n');
}

static void put_option(const option *o)
{
    char term[96];
    char letter[] = {'-', o->letter, ',', ' ', '\0'};
    snprintf(term, sizeof term, "%s--%s%s%s", o->letter ? letter : "", o->name,
             o->values ? " " : "", o->values ? o->values : "");
    put_entry(term, o->help);
}

static void put_command(const command *c)
{
    printf(".SS \"onnxpress ");
    put_roff(c->name);
    putchar(' ');
    put_roff(c->operands);
    fputs("\"\n", stdout);
    put_roff(c->summary);
    fputs(".\n", stdout);
    for (size_t i = 0; option_at(c, i) != common_options; i++)
        put_option(option_at(c, i));
}

static void put_names(const char *title, const char *(*name_at)(size_t))
{
    printf(".SH %s\n", title);
    for (size_t i = 0; name_at(i); i++) {
        put_roff(name_at(i));
        fputs(name_at(i + 1) ? ",\n" : ".\n", stdout);
    }
}

static void put_conduct(void)
{
    fputs(".SH ENVIRONMENT\n", stdout);
    put_entry("ONNXPRESS_ORT", "ONNX Runtime's library, or the folder that holds it");
    put_entry("HF_HOME, HF_HUB_CACHE, HF_TOKEN, HF_ENDPOINT, HF_HUB_OFFLINE",
              "As for the Hugging Face Hub's own clients");
    put_entry("NO_COLOR", "Print no colours");
    fputs(".SH EXIT STATUS\n", stdout);
    put_entry("0", "Done");
    put_entry("1", "Bad input, or a failed operation");
    put_entry("2", "Wrong usage");
    put_entry("3", "Verification failed");
}

static int run(const arguments *args)
{
    (void)args;
    printf(".TH ONNXPRESS 1 \"\" \"onnxpress %s\"\n.SH NAME\n"
           "onnxpress \\- turn a trained model into small, fast, verified ONNX files\n"
           ".SH SYNOPSIS\n.B onnxpress\n.I COMMAND\n.RI [ OPTION ...]\n.SH COMMANDS\n",
           oxp_version());
    for (const command *const *c = commands; *c; c++)
        put_command(*c);
    fputs(".SH OPTIONS OF EVERY COMMAND\n", stdout);
    for (const option *o = common_options; o->name; o++)
        put_option(o);
    put_names("MODELS", oxp_model_type_name);
    put_names("TASKS", oxp_task_name);
    fputs(".SH PRECISIONS\n", stdout);
    for (size_t i = 0; oxp_precision_name(i); i++)
        put_entry(oxp_precision_name(i), oxp_precision_summary(i));
    put_conduct();
    return EXIT_DONE;
}

const command command_manual = {
    .name = "manual",
    .operands = "",
    .summary = "Print the man page",
    .run = run,
};
