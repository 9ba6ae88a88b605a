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

const option *option_at(const command *c, size_t index)
{
    for (size_t i = 0; i <= MOST_SHARED + 1; i++) {
        const option *o = i == 0             ? c->options
                          : i <= MOST_SHARED ? c->shared_options[i - 1]
                                             : common_options;
        for (; o && o->name; o++) {
            if (index-- == 0)
                return o;
        }
    }
    return NULL;
}

/* Python's tools spell many options with underscores. */
static bool spells(const char *typed, size_t length, const char *name)
{
    for (size_t i = 0; i < length; i++) {
        if ((typed[i] == '_' ? '-' : typed[i]) != name[i])
            return false;
    }
    return name[length] == '\0';
}

/* The option that a word names, and any value attached to it as in --name=value or -ovalue. */
static const option *match(const command *c, const char *word, const char **attached)
{
    size_t length = strcspn(word, "=");
    const option *o = NULL;
    for (size_t i = 0; (o = option_at(c, i)); i++) {
        if (word[1] == '-' && spells(word + 2, length - 2, o->name)) {
            *attached = word[length] ? word + length + 1 : NULL;
            break;
        }
        if (o->letter && word[1] == o->letter && (word[2] == '\0' || o->values)) {
            *attached = word[2] ? word + 2 : NULL;
            break;
        }
    }
    return o;
}

/* Without its value, which may be a secret. */
static bool refuse_option(const command *c, const char *word)
{
    char typed[64];
    const char *name = word + strspn(word, "-");
    snprintf(typed, sizeof typed, "%.*s", (int)strcspn(name, "="), name);
    if (strcmp(typed, "token") == 0)
        return usage_error(c, "%s has no option --%s; set HF_TOKEN instead", c->name, typed);
    const char *near = NULL;
    for (size_t i = 0; option_at(c, i); i++)
        near = oxp_nearer_name(typed, near, option_at(c, i)->name);
    return usage_error(c, "%s has no option %.*s%s%s%s", c->name, (int)strcspn(word, "="), word,
                       near ? "; did you mean --" : "", near ? near : "", near ? "?" : "");
}

static bool take_option(arguments *args, char ***next, char **end)
{
    const command *c = args->command;
    const char *word = *(*next)++;
    given_option given = {0};
    given.option = match(c, word, &given.values[0]);
    if (!given.option)
        return refuse_option(c, word);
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
    /* --model stands for the first word. */
    if (has_option(args, "model")) {
        memmove((void *)(args->words + 1), (void *)args->words,
                args->word_count++ * sizeof *args->words);
        args->words[0] = option_text(args, "model");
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

size_t option_uses(const arguments *args, const char *name)
{
    size_t uses = 0;
    for (size_t i = 0; i < args->option_count; i++)
        uses += strcmp(args->options[i].option->name, name) == 0;
    return uses;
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
