#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli.h"

static const option options[] = {
    {"precision", 'p', "NAME", "Which of the folder's files (default: the most exact)"},
    {"pair", 0, "A B", "Two texts that make one input"},
    {"question", 0, "TEXT", "A question about the context"},
    {"context", 0, "TEXT", "The passage that holds the answer"},
    {"no-answer", 0, "allow|never", "Whether a question may get no answer"},
    {"labels", 0, "A,B", "Labels for zero-shot classification"},
    {"hypothesis", 0, "TEXT", "Their sentence (default: This example is {}.)"},
    {"multi-label", 0, NULL, "Score each label by itself"},
    {"choice", 0, "TEXT", "One choice, for a multiple-choice model"},
    {"data", 0, "FILE", "Inputs: lines, CSV, TSV, JSON, a folder or an .npz"},
    {"output", 'o', "FILE.npz", "Save the outputs for an .npz of inputs"},
    {"task", 0, "NAME", "The task (default: the one it was converted for)"},
    {0},
};

typedef struct running {
    const arguments *args;
    oxp_model *model;
    oxp_run_options options;
    char *labels;
    const char **candidates;
    size_t count;
} running;

/* "POSITIVE  0.9999", "Berlin  LOC  0.9996" or "in Berlin  0.8123"; several are parted by tabs. */
static void print_findings(const oxp_answer *answer)
{
    const oxp_finding *f = NULL;
    for (size_t i = 0; (f = oxp_answer_finding(answer, i)); i++) {
        fputs(i > 0 ? "\t" : "", stdout);
        if (!f->label && isnan(f->score)) { /* a transcript */
            print_text(f->text);
            continue;
        }
        bool declined = !f->label && f->text[0] == '\0';
        const char *parts[] = {declined ? "(no answer)" : f->text, f->label};
        for (size_t k = 0; k < 2; k++) {
            print_text(parts[k] ? parts[k] : "");
            fputs(parts[k] ? "  " : "", stdout);
        }
        printf("%.4f", f->score);
    }
}

static void print_vectors(const oxp_answer *answer)
{
    size_t rows = 0;
    size_t width = 0;
    const float *items = oxp_answer_vectors(answer, &rows, &width);
    for (size_t i = 0; i < rows * width; i++) {
        const char *separator = i % width == 0 ? "\t" : " ";
        printf("%s%.6g", i > 0 ? separator : "", items[i]);
    }
}

/* `path` may be NULL. */
static void print_answer(const running *r, const oxp_answer *answer, const char *path)
{
    if (has_option(r->args, "json")) {
        puts(oxp_answer_json(answer));
        return;
    }
    if (path) {
        print_text(path);
        fputs("\t", stdout);
    }
    print_findings(answer);
    print_vectors(answer);
    fputs("\n", stdout);
}

static oxp_status answer_text(void *context, oxp_text text, oxp_text pair, oxp_error *failure)
{
    running *r = context;
    oxp_answer *answer = NULL;
    r->count++;
    if (oxp_run_with(r->model, text, pair, &r->options, &answer, failure) != OXP_OK)
        return failure->status;
    if (oxp_answer_truncated(answer)) {
        char message[96];
        snprintf(message, sizeof message, "input %zu is longer than the model takes, and was cut",
                 r->count);
        warn(r->args, message);
    }
    print_answer(r, answer, NULL);
    oxp_answer_free(answer);
    return OXP_OK;
}

static oxp_status answer_file(void *context, const char *path, bool several, oxp_error *failure)
{
    const running *r = context;
    oxp_answer *answer = NULL;
    if (oxp_run_file(r->model, path, &answer, failure) != OXP_OK)
        return failure->status;
    print_answer(r, answer, several ? path : NULL);
    oxp_answer_free(answer);
    return OXP_OK;
}

static int answer_all(running *r)
{
    static const char *const for_texts[] = {"pair", "question", "no-answer", "labels", "choice"};
    oxp_modality modality = oxp_model_modality(r->model);
    if (modality == OXP_MODALITY_TEXT)
        return texts_for_each(r->args, answer_text, r);
    for (size_t i = 0; i < sizeof for_texts / sizeof for_texts[0]; i++) {
        if (has_option(r->args, for_texts[i])) {
            usage_error(r->args->command, "--%s is for texts, but this model takes %s",
                        for_texts[i], modality == OXP_MODALITY_AUDIO ? "audio" : "images");
            return EXIT_USAGE;
        }
    }
    return files_for_each(r->args, modality, answer_file, r);
}

static char *trimmed(char *text)
{
    text += strspn(text, " ");
    for (size_t length = strlen(text); length > 0 && text[length - 1] == ' '; length--)
        text[length - 1] = '\0';
    return text;
}

static bool read_candidates(const arguments *args, running *r)
{
    const char *labels = option_list(args, "labels");
    r->labels = strdup(labels ? labels : "");
    r->candidates =
        r->labels ? calloc(strlen(r->labels) + args->option_count + 1, sizeof(char *)) : NULL;
    if (!r->candidates)
        return usage_error(args->command, "out of memory");
    size_t count = 0;
    for (char *rest = r->labels; rest;) {
        r->candidates[count] = trimmed(strsep(&rest, ","));
        count += r->candidates[count][0] != '\0';
    }
    if (count == 0 && (labels || has_option(args, "hypothesis") || has_option(args, "multi-label")))
        return usage_error(args->command,
                           "zero-shot classification needs --labels, with at least one");
    for (size_t i = 0; i < args->option_count; i++) {
        if (strcmp(args->options[i].option->name, "choice") == 0)
            r->candidates[count++] = args->options[i].values[0];
    }
    r->options.candidates = r->candidates;
    r->options.candidate_count = count;
    return true;
}

static bool read_run_options(const arguments *args, running *r)
{
    oxp_run_options_init(&r->options, sizeof r->options);
    r->options.hypothesis = option_text(args, "hypothesis");
    r->options.multi_label = has_option(args, "multi-label");
    int no_answer = 0;
    bool ok = option_either(args, "no-answer", "allow", "never", &no_answer);
    r->options.no_answer = (oxp_no_answer)no_answer;
    return ok && read_candidates(args, r);
}

static int open_and_answer(running *r, oxp_model_options *o)
{
    o->precision = option_text(r->args, "precision");
    o->task = option_text(r->args, "task");
    display d = display_start(r->args);
    o->progress = display_progress;
    o->user = &d;
    oxp_error failure;
    oxp_model_open(r->args->words[0], o, &r->model, &failure);
    display_finish(&d);
    int status = r->model ? answer_all(r) : report_error(&failure);
    oxp_model_free(r->model);
    return status;
}

static bool names_arrays(const char *path)
{
    const char *suffix = path ? strrchr(path, '.') : NULL;
    return suffix && (strcasecmp(suffix, ".npz") == 0 || strcasecmp(suffix, ".npy") == 0);
}

static bool asks_only_for_arrays(const arguments *args)
{
    if (option_uses(args, "data") != 1 || args->word_count > 1 ||
        !names_arrays(option_text(args, "data")))
        return usage_error(args->command, "to run on arrays, give one --data IN.npz and no texts");
    for (const option *o = options; o->name; o++) {
        if (!o->letter && strcmp(o->name, "data") != 0 && has_option(args, o->name))
            return usage_error(args->command, "--%s is for texts, not for arrays", o->name);
    }
    return true;
}

static int run_on_arrays(const arguments *args, oxp_model_options *o)
{
    if (!option_threads(args, &o->threads) || !asks_only_for_arrays(args))
        return EXIT_USAGE;
    o->precision = option_text(args, "precision");
    display d = display_start(args);
    o->progress = display_progress;
    o->user = &d;
    const char *output = option_text(args, "output");
    oxp_outputs *result = NULL;
    oxp_error failure;
    oxp_run_npz(args->words[0], option_text(args, "data"), output, o, &result, &failure);
    display_finish(&d);
    if (!result)
        return report_error(&failure);
    bool as_json = has_option(args, "json");
    if (as_json)
        puts(oxp_outputs_json(result));
    const oxp_port *port = NULL;
    for (size_t i = 0; !as_json && !output && (port = oxp_outputs_at(result, i)); i++) {
        print_text(port->name);
        printf("  %s  %s\n", port->type, port->shape);
    }
    oxp_outputs_free(result);
    return EXIT_DONE;
}

static int run(const arguments *args)
{
    oxp_model_options o;
    oxp_model_options_init(&o, sizeof o);
    if (has_option(args, "output") || names_arrays(option_text(args, "data")))
        return run_on_arrays(args, &o);
    running r = {.args = args};
    bool usable =
        option_threads(args, &o.threads) && read_run_options(args, &r) && texts_check(args);
    int status = usable ? open_and_answer(&r, &o) : EXIT_USAGE;
    free(r.labels);
    free(r.candidates);
    return status;
}

const command command_run = {
    .name = "run",
    .operands = "TARGET [TEXT|FILE|FOLDER...]",
    .summary = "Run a converted folder or an .onnx file, on texts, audio, images or arrays",
    .options = options,
    .shared_options = {column_options},
    .most_words = SIZE_MAX,
    .run = run,
};
