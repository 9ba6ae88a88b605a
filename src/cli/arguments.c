/* Not getopt_long: it takes abbreviations, which every new option would break, and it cannot give
 * an option two values. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

const option common_options[] = {
    {"json", 0, NULL, "Print JSON, and nothing else, on standard output"},
    {"quiet", 'q', NULL, "Print no progress, warnings or summary"},
    {"verbose", 'v', NULL, "Say what is being done"},
    {"threads", 0, "N", "Use this many cores (default: all)"},
    {"help", 'h', NULL, "Show this help"},
    {"version", 0, NULL, "Show the version"},
    {0},
};

/* The option that a word names, and any value attached to it as in --name=value or -ovalue. */
static const option *match(const option *table, const char *word, const char **attached)
{
    for (const option *o = table; o && o->name; o++) {
        size_t length = strlen(o->name);
        if (word[1] == '-' && strncmp(word + 2, o->name, length) == 0 &&
            (word[2 + length] == '\0' || word[2 + length] == '=')) {
            *attached = word[2 + length] ? word + 3 + length : NULL;
            return o;
        }
        if (o->letter && word[1] == o->letter && (word[2] == '\0' || o->values)) {
            *attached = word[2] ? word + 2 : NULL;
            return o;
        }
    }
    return NULL;
}

static bool take_option(arguments *args, char ***next, char **end)
{
    const command *c = args->command;
    const char *word = *(*next)++;
    given_option given = {0};
    given.option = match(c->options, word, &given.values[0]);
    for (size_t i = 0; !given.option && i <= MOST_SHARED; i++)
        given.option =
            match(i < MOST_SHARED ? c->shared_options[i] : common_options, word, &given.values[0]);
    if (!given.option)
        return usage_error(c, "%s has no option %s", c->name, word);
    const char *values = given.option->values;
    if (!values && given.values[0])
        return usage_error(c, "--%s takes no value", given.option->name);
    size_t wanted = (size_t)(values != NULL) + (size_t)(values && strchr(values, ' '));
    for (size_t i = given.values[0] != NULL; i < wanted; i++) {
        if (*next == end)
            return usage_error(c, "--%s needs %s", given.option->name, values);
        given.values[i] = *(*next)++;
    }
    const char *earlier = option_list(args, given.option->name);
    if (values && asprintf(&given.list, "%s%s%s", earlier ? earlier : "", earlier ? "," : "",
                           given.values[0]) < 0)
        return usage_error(c, "out of memory");
    args->options[args->option_count++] = given;
    return true;
}

/* "- a bullet" and "-5 degrees" are texts. */
static bool looks_like_option(const char *word)
{
    return word[0] == '-' && word[1] != '\0' && !strchr(" 0123456789", word[1]);
}

bool arguments_parse(arguments *args, const command *c, int count, char **words)
{
    *args = (arguments){.command = c};
    args->words = calloc((size_t)count + 1, sizeof *args->words);
    args->options = calloc((size_t)count + 1, sizeof *args->options);
    if (!args->words || !args->options)
        return usage_error(c, "out of memory");
    bool only_words = false;
    for (char **next = words; next < words + count;) {
        if (only_words || !looks_like_option(*next)) {
            args->words[args->word_count++] = *next++;
        } else if (strcmp(*next, "--") == 0) {
            only_words = true;
            next++;
        } else if (!take_option(args, &next, words + count)) {
            return false;
        }
    }
    return true;
}

void arguments_free(arguments *args)
{
    for (size_t i = 0; i < args->option_count; i++)
        free(args->options[i].list);
    free(args->words);
    free(args->options);
}

static const given_option *last_given(const arguments *args, const char *name)
{
    for (size_t i = args->option_count; i-- > 0;) {
        if (strcmp(args->options[i].option->name, name) == 0)
            return &args->options[i];
    }
    return NULL;
}

bool has_option(const arguments *args, const char *name)
{
    return last_given(args, name) != NULL;
}

const char *option_text(const arguments *args, const char *name)
{
    const given_option *given = last_given(args, name);
    return given ? given->values[0] : NULL;
}

const char *option_list(const arguments *args, const char *name)
{
    const given_option *given = last_given(args, name);
    return given ? given->list : NULL;
}

bool option_int(const arguments *args, const char *name, int lowest, int highest, int *number)
{
    const char *text = option_text(args, name);
    if (!text)
        return true;
    char *end = NULL;
    errno = 0;
    long parsed = strtol(text, &end, 10);
    if (errno != 0 || end == text || *end != '\0' || parsed < lowest || parsed > highest)
        return usage_error(args->command, "--%s takes a whole number from %d to %d, not \"%s\"",
                           name, lowest, highest, text);
    *number = (int)parsed;
    return true;
}

bool option_percent(const arguments *args, const char *name, double highest, double *number)
{
    const char *text = option_text(args, name);
    if (!text)
        return true;
    char *end = NULL;
    double parsed = strtod(text, &end);
    if (end == text || (*end != '\0' && strcmp(end, "%") != 0) ||
        !(parsed >= 0 && parsed <= highest))
        return usage_error(args->command, "--%s takes a percentage such as 2.5, not \"%s\"", name,
                           text);
    *number = parsed;
    return true;
}

bool option_threads(const arguments *args, int *threads)
{
    return option_int(args, "threads", 1, 1024, threads);
}

bool option_either(const arguments *args, const char *name, const char *first, const char *second,
                   int *number)
{
    const char *text = option_text(args, name);
    if (text && strcmp(text, first) != 0 && strcmp(text, second) != 0)
        return usage_error(args->command, "--%s takes %s or %s, not \"%s\"", name, first, second,
                           text);
    if (text)
        *number = strcmp(text, first) == 0 ? 1 : 2;
    return true;
}
