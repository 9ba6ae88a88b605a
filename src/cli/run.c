#include "cli.h"

static const option options[] = {
    {"precision", 'p', "NAME", "Which of the folder's files (default: the most exact)"},
    {"pair", 0, "A B", "Two texts that make one input"},
    {"question", 0, "TEXT", "A question about the context"},
    {"context", 0, "TEXT", "The passage that holds the answer"},
    {"data", 0, "FILE", "Inputs: JSON Lines, or a text on each line"},
    {"task", 0, "NAME", "The task (default: the one it was converted for)"},
    {0},
};

typedef struct running {
    const arguments *args;
    oxp_model *model;
    size_t count;
} running;

/* "POSITIVE  0.9999", "Berlin  LOC  0.9996" or "in Berlin  0.8123"; several are parted by tabs. */
static void print_findings(const oxp_answer *answer)
{
    const oxp_finding *f = NULL;
    for (size_t i = 0; (f = oxp_answer_finding(answer, i)); i++) {
        fputs(i > 0 ? "\t" : "", stdout);
        const char *parts[] = {f->text, f->label};
        for (size_t k = 0; k < 2; k++) {
            print_text(stdout, parts[k] ? parts[k] : "");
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

static oxp_status answer_text(void *context, oxp_text text, oxp_text pair, oxp_error *failure)
{
    running *r = context;
    oxp_answer *answer = NULL;
    r->count++;
    if (oxp_run(r->model, text, pair, &answer, failure) != OXP_OK)
        return failure->status;
    if (oxp_answer_truncated(answer)) {
        char message[96];
        snprintf(message, sizeof message, "input %zu is longer than the model takes, and was cut",
                 r->count);
        warn(r->args, message);
    }
    if (has_option(r->args, "json")) {
        fputs(oxp_answer_json(answer), stdout);
    } else {
        print_findings(answer);
        print_vectors(answer);
    }
    fputs("\n", stdout);
    oxp_answer_free(answer);
    return OXP_OK;
}

static int run(const arguments *args)
{
    oxp_model_options o;
    oxp_model_options_init(&o, sizeof o);
    if (!option_threads(args, &o.threads) || !texts_check(args))
        return EXIT_USAGE;
    o.precision = option_text(args, "precision");
    o.task = option_text(args, "task");
    display d = display_start(args);
    o.progress = display_progress;
    o.user = &d;
    running r = {.args = args};
    oxp_error failure;
    oxp_model_open(args->words[0], &o, &r.model, &failure);
    display_finish(&d);
    int status = r.model ? texts_for_each(args, answer_text, &r) : report_error(&failure);
    oxp_model_free(r.model);
    return status;
}

const command command_run = {
    .name = "run",
    .operands = "TARGET [TEXT...]",
    .summary = "Answer texts with a converted folder or an .onnx file",
    .options = options,
    .most_words = SIZE_MAX,
    .run = run,
};
