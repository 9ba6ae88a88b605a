/* Where `run` gets its recordings and pictures from. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli.h"

typedef struct feeding {
    const arguments *args;
    oxp_modality modality;
    file_user *use;
    void *context;
    oxp_error failure;
} feeding;

/* Each answer is shown at once, since a recording can take minutes. */
static bool feed(feeding *f, const char *path, bool several)
{
    return f->use(f->context, path, several, &f->failure) == OXP_OK && fflush(stdout) == 0;
}

static bool feed_row(feeding *f, oxp_text row)
{
    char *path = strndup(row.bytes, row.length);
    if (!path)
        f->failure = (oxp_error){OXP_ERROR_MEMORY, "out of memory"};
    bool ok = path && feed(f, path, true);
    free(path);
    return ok;
}

static bool feed_list(feeding *f, const char *path)
{
    oxp_samples_options o;
    oxp_samples_options_init(&o, sizeof o);
    o.text_column = option_list(f->args, "text-column");
    o.label_column = option_text(f->args, "label-column");
    o.modality = f->modality;
    oxp_samples *rows = NULL;
    bool ok = oxp_samples_open_with(path, &o, &rows, &f->failure) == OXP_OK;
    for (size_t i = 0; ok && i < oxp_samples_count(rows); i++)
        ok = feed_row(f, oxp_samples_text(rows, i));
    oxp_samples_free(rows);
    return ok;
}

static bool feed_named(feeding *f, const char *path, bool several)
{
    struct stat facts;
    bool folder = stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
    return folder ? feed_list(f, path) : feed(f, path, several);
}

static bool feed_standard_input(feeding *f)
{
    char *line = NULL;
    size_t capacity = 0;
    bool ok = true;
    while (ok && getline(&line, &capacity, stdin) > 0) {
        char *path = line + (strncmp(line, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0);
        path[strcspn(path, "\r\n")] = '\0';
        ok = path[0] == '\0' || feed_named(f, path, true);
    }
    free(line);
    return ok;
}

int files_for_each(const arguments *args, oxp_modality modality, file_user *use, void *context)
{
    feeding f = {args, modality, use, context};
    bool has_data = has_option(args, "data");
    bool ok = has_data || args->word_count > 1 || feed_standard_input(&f);
    for (size_t i = 1; ok && i < args->word_count; i++)
        ok = feed_named(&f, args->words[i], has_data || args->word_count > 2);
    for (size_t i = 0; ok && i < args->option_count; i++) {
        if (strcmp(args->options[i].option->name, "data") == 0)
            ok = feed_list(&f, args->options[i].values[0]);
    }
    /* main reports a failure to write */
    return f.failure.status == OXP_OK ? EXIT_DONE : report_error(&f.failure);
}
