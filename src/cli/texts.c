/* Where `run` and `tokenize` get their texts from. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"

const option column_options[] = {
    {"text-column", 0, "NAME", "The samples' column of texts; A,B for pairs"},
    {"label-column", 0, "NAME", "Their column of labels"},
    {0},
};

typedef struct feeding {
    text_user *use;
    void *context;
    oxp_error failure;
    size_t count;
} feeding;

static bool feed(feeding *f, oxp_text text, oxp_text pair)
{
    f->count++;
    return f->use(f->context, text, pair, &f->failure) == OXP_OK && !ferror(stdout);
}

static bool has_named_texts(const arguments *args)
{
    return args->word_count > 1 || has_option(args, "pair") || has_option(args, "question") ||
           has_option(args, "data");
}

bool texts_check(const arguments *args)
{
    if (option_uses(args, "context") != has_option(args, "question"))
        return usage_error(args->command,
                           "give one --context, and a --question or several about it");
    if (!has_option(args, "data") &&
        (has_option(args, "text-column") || has_option(args, "label-column")))
        return usage_error(args->command, "--text-column and --label-column need --data");
    if (!has_named_texts(args) && isatty(STDIN_FILENO))
        warn(args, "reading an input from each line; end with Ctrl-D");
    return true;
}

static bool feed_file(feeding *f, const arguments *args, const char *path)
{
    oxp_samples_options o;
    oxp_samples_options_init(&o, sizeof o);
    o.text_column = option_list(args, "text-column");
    o.label_column = option_text(args, "label-column");
    oxp_samples *rows = NULL;
    bool ok = oxp_samples_open_with(path, &o, &rows, &f->failure) == OXP_OK;
    for (size_t i = 0; ok && i < oxp_samples_count(rows); i++)
        ok = feed(f, oxp_samples_text(rows, i), oxp_samples_pair(rows, i));
    oxp_samples_free(rows);
    return ok;
}

/* Blank lines count here, so that line N of the output belongs to line N of the input. */
static bool feed_standard_input(feeding *f)
{
    char *line = NULL;
    size_t capacity = 0;
    bool ok = true;
    for (ssize_t got = 0; ok && (got = getline(&line, &capacity, stdin)) > 0; fflush(stdout)) {
        size_t length = (size_t)got;
        length -= line[length - 1] == '\n';
        length -= length > 0 && line[length - 1] == '\r';
        size_t mark = f->count == 0 && strncmp(line, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
        ok = feed(f, (oxp_text){line + mark, length - mark}, oxp_text_of(NULL));
    }
    free(line);
    return ok;
}

static bool feed_option(feeding *f, const arguments *args, const given_option *given)
{
    const char *name = given->option->name;
    oxp_text first = oxp_text_of(given->values[0]);
    if (strcmp(name, "pair") == 0)
        return feed(f, first, oxp_text_of(given->values[1]));
    if (strcmp(name, "question") == 0)
        return feed(f, first, oxp_text_of(option_text(args, "context")));
    return strcmp(name, "data") != 0 || feed_file(f, args, given->values[0]);
}

int texts_for_each(const arguments *args, text_user *use, void *context)
{
    feeding f = {.use = use, .context = context};
    bool ok = has_named_texts(args) || feed_standard_input(&f);
    for (size_t i = 1; ok && i < args->word_count; i++)
        ok = feed(&f, oxp_text_of(args->words[i]), oxp_text_of(NULL));
    for (size_t i = 0; ok && i < args->option_count; i++)
        ok = feed_option(&f, args, &args->options[i]);
    if (f.failure.status == OXP_OK)
        return EXIT_DONE; /* main reports a failure to write */
    if (f.count > 1 && f.failure.hint[0] == '\0')
        snprintf(f.failure.hint, sizeof f.failure.hint, "This is input number %zu.", f.count);
    return report_error(&f.failure);
}
