#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"

const char *colour(FILE *out, const char *code)
{
    const char *no_colour = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    bool wanted = !(no_colour && no_colour[0]) && !(terminal && strcmp(terminal, "dumb") == 0);
    return wanted && isatty(fileno(out)) ? code : "";
}

/* NULL if memory runs out. */
static char *printable_copy(const char *text)
{
    size_t length = strlen(text);
    char *printable = malloc(4 * length + 1);
    if (printable)
        oxp_printable(printable, 4 * length + 1, text, length);
    return printable;
}

void print_text(const char *text)
{
    char *printable = printable_copy(text);
    fputs(printable ? printable : "?", stdout);
    free(printable);
}

int widened(int width, const char *text)
{
    char *printable = printable_copy(text);
    int letters = 0;
    for (const char *at = printable; at && *at; at++)
        letters += (*at & 0xC0) != 0x80;
    free(printable);
    return letters > width ? letters : width;
}

void print_padded(const char *text, int width)
{
    print_text(text);
    printf("%*s", widened(width, text) - widened(0, text), "");
}

void print_flag(const char *word, bool good)
{
    printf("   %s%s%s", colour(stdout, good ? "\033[32m" : "\033[31m"), word,
           colour(stdout, "\033[0m"));
}

int report_error(const oxp_error *failure)
{
    fflush(stdout);
    fprintf(stderr, "%sonnxpress:%s %s\n", colour(stderr, "\033[1;31m"), colour(stderr, "\033[0m"),
            failure->message);
    if (failure->hint[0])
        fprintf(stderr, "  %s\n", failure->hint);
    if (failure->status == OXP_ERROR_USAGE)
        return EXIT_USAGE;
    return failure->status == OXP_ERROR_VERIFICATION ? EXIT_REJECTED : EXIT_FAILED;
}

bool usage_error(const command *c, const char *format, ...)
{
    oxp_error failure = {.status = OXP_ERROR_USAGE};
    char message[sizeof failure.message];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    oxp_printable(failure.message, sizeof failure.message, message, strlen(message));
    snprintf(failure.hint, sizeof failure.hint, "See `onnxpress %s%s--help`.", c ? c->name : "",
             c ? " " : "");
    report_error(&failure);
    return false;
}

void warn(const arguments *args, const char *message)
{
    if (!has_option(args, "quiet"))
        fprintf(stderr, "%swarning:%s %s\n", colour(stderr, "\033[1;33m"),
                colour(stderr, "\033[0m"), message);
}
