#include <string.h>

#include "cli.h"

static void print_names(FILE *out, const char *title, const char *(*name_at)(size_t))
{
    enum { WIDTH = 80, INDENT = 13 };
    size_t column = (size_t)fprintf(out, "%-*s", INDENT - 1, title);
    for (size_t i = 0; name_at(i); i++) {
        if (column + strlen(name_at(i)) + 2 > WIDTH)
            column = (size_t)fprintf(out, "\n%*s", INDENT - 1, "") - 1;
        column += (size_t)fprintf(out, " %s%s", name_at(i), name_at(i + 1) ? "," : "\n");
    }
}

void print_overview(FILE *out)
{
    fputs("onnxpress turns a trained model into small, fast ONNX files, and shows that they\n"
          "still give the same answers.\n\nUsage: onnxpress COMMAND [OPTION...]\n\n",
          out);
    for (const command *const *c = commands; *c; c++)
        fprintf(out, "  %-10s %s\n", (*c)->name, (*c)->summary);
    fputs("\n", out);
    print_names(out, "Models:", oxp_model_type_name);
    print_names(out, "Tasks:", oxp_task_name);
    fputs("Precisions:", out);
    for (size_t i = 0; oxp_precision_name(i); i++)
        fprintf(out, "%*s%-7s %s\n", i == 0 ? 2 : 13, "", oxp_precision_name(i),
                oxp_precision_summary(i));
    fputs("\n`onnxpress COMMAND --help` lists a command's options.\n", out);
}

static void print_option(const option *o)
{
    char spelled[64];
    snprintf(spelled, sizeof spelled, "--%s %s", o->name, o->values ? o->values : "");
    if (o->letter)
        printf("  -%c, %-24s %s\n", o->letter, spelled, o->help);
    else
        printf("      %-24s %s\n", spelled, o->help);
}

void print_help(const command *c)
{
    printf("Usage: onnxpress %s %s%s[OPTION...]\n\n%s.\n\n", c->name, c->operands,
           c->operands[0] ? " " : "", c->summary);
    for (size_t i = 0; option_at(c, i); i++)
        print_option(option_at(c, i));
}
