#include <math.h>
#include <string.h>

#include "cli.h"

enum { CHANGES_SHOWN = 3, LONGEST_SHOWN = 160 };

static const option options[] = {
    {"data", 0, "FILE", "Labelled rows: CSV, TSV, JSON, SQuAD's format or .npz"},
    {"precision", 'p', "LIST", "Which files, beside the most exact (default: all)"},
    {"label-numbers", 0, "AS", "names or ids, if the model's labels are numbers too"},
    {"no-answer", 0, "allow|never", "Whether a question may get no answer"},
    {"batch-size", 0, "N", "Rows run together (default: to suit their length)"},
    {"task", 0, "NAME", "The task (default: the one it was converted for)"},
    {0},
};

static void print_heading(const oxp_evaluation *result, const oxp_score *score, int width)
{
    printf("\n%s", colour(stdout, "\033[1m"));
    bool compares = oxp_evaluation_about(result)->file_count > 1;
    print_padded(score->title, compares ? width + 9 : 0);
    if (compares)
        printf("  %10s  %18s", "difference", "95% interval");
    printf("%s\n", colour(stdout, "\033[0m"));
}

static void print_score(const oxp_score *score, bool is_reference)
{
    if (isnan(score->value))
        printf(" %9s", "undefined");
    else
        printf(" %8.2f", score->value);
    cell interval = {"too few differ"};
    if (!isnan(score->low))
        snprintf(interval.text, sizeof interval.text, "%+.2f to %+.2f", score->low, score->high);
    if (is_reference)
        printf("  %10s", "reference");
    else if (!isnan(score->difference))
        printf("  %+10.2f  %18s", score->difference, interval.text);
    if (score->high < 0 || score->low > 0)
        print_flag(score->high < 0 ? "worse" : "better", score->low > 0);
}

static void print_scores(const oxp_evaluation *result)
{
    size_t count = oxp_evaluation_about(result)->file_count;
    int width = 0;
    for (size_t i = 0; i < count; i++)
        width = widened(width, oxp_evaluation_file(result, i)->path);
    for (size_t m = 0; oxp_evaluation_score(result, 0, m); m++) {
        print_heading(result, oxp_evaluation_score(result, 0, m), width);
        for (size_t i = 0; i < count; i++) {
            print_padded(oxp_evaluation_file(result, i)->path, width);
            print_score(oxp_evaluation_score(result, i, m), i == 0 && count > 1);
            printf("\n");
        }
    }
}

static void print_field(const char *name, oxp_text text)
{
    char whole[LONGEST_SHOWN + 8];
    char shown[LONGEST_SHOWN];
    oxp_printable(whole, sizeof whole, text.bytes, text.length);
    oxp_printable(shown, sizeof shown, text.bytes, text.length);
    printf("  ");
    print_padded(name, 11);
    printf(" %s%s\n", shown, strcmp(whole, shown) != 0 ? "…" : "");
}

static void print_changes(const oxp_evaluation *result, size_t file)
{
    const oxp_evaluated_file *f = oxp_evaluation_file(result, file);
    printf("\n%s", colour(stdout, "\033[1m"));
    print_text(f->path);
    printf(" changes %zu of %zu answers%s\n", f->changed, oxp_evaluation_about(result)->rows,
           colour(stdout, "\033[0m"));
    const oxp_change *c = NULL;
    for (size_t i = 0; i < CHANGES_SHOWN && (c = oxp_evaluation_change(result, file, i)); i++) {
        cell place;
        snprintf(place.text, sizeof place.text, "%s %zu", c->unit, c->number);
        print_field(place.text, c->text);
        if (c->pair.bytes)
            print_field("", c->pair);
        const char *names[] = {"gold", oxp_evaluation_file(result, 0)->precision, f->precision};
        const char *answers[] = {c->gold, c->reference_answer, c->answer};
        for (size_t k = 0; k < 3; k++) {
            snprintf(place.text, sizeof place.text, "  %s", names[k]);
            print_field(place.text, oxp_text_of(answers[k]));
        }
    }
    if (f->changed > CHANGES_SHOWN)
        printf("  and %zu more, which --json lists\n", f->changed - CHANGES_SHOWN);
}

static void print_evaluation(const oxp_evaluation *result, const char *data)
{
    const oxp_evaluation_summary *s = oxp_evaluation_about(result);
    printf("%s · %zu row%s of ", s->task, s->rows, s->rows == 1 ? "" : "s");
    print_text(data);
    printf("\n");
    print_scores(result);
    for (size_t i = 1; i < s->file_count; i++)
        print_changes(result, i);
    const char *note = NULL;
    for (size_t i = 0; (note = oxp_evaluation_note(result, i)); i++) {
        fputs(i == 0 ? "\n" : "", stdout);
        print_text(note);
        printf("\n");
    }
}

static bool read_options(const arguments *args, oxp_eval_options *o)
{
    if (option_uses(args, "data") != 1)
        return usage_error(args->command, "eval needs one --data FILE, with labelled rows");
    o->precisions = option_list(args, "precision");
    o->task = option_text(args, "task");
    o->text_column = option_list(args, "text-column");
    o->label_column = option_text(args, "label-column");
    int numbers = 0;
    int no_answer = 0;
    bool ok = option_threads(args, &o->threads) &&
              option_int(args, "batch-size", 1, 4096, &o->batch_size) &&
              option_either(args, "label-numbers", "names", "ids", &numbers) &&
              option_either(args, "no-answer", "allow", "never", &no_answer);
    o->label_numbers = (oxp_label_numbers)numbers;
    o->no_answer = (oxp_no_answer)no_answer;
    return ok;
}

static int run(const arguments *args)
{
    oxp_eval_options o;
    oxp_eval_options_init(&o, sizeof o);
    if (!read_options(args, &o))
        return EXIT_USAGE;
    display d = display_start(args);
    o.progress = display_progress;
    o.user = &d;
    const char *data = option_text(args, "data");
    oxp_evaluation *result = NULL;
    oxp_error failure;
    oxp_eval(args->words[0], data, &o, &result, &failure);
    display_finish(&d);
    if (!result)
        return report_error(&failure);
    int status = EXIT_DONE;
    if (has_option(args, "json") && !oxp_evaluation_json(result))
        status = report_error(&(oxp_error){OXP_ERROR_MEMORY, "out of memory"});
    else if (has_option(args, "json"))
        puts(oxp_evaluation_json(result));
    else if (!has_option(args, "quiet"))
        print_evaluation(result, data);
    oxp_evaluation_free(result);
    return status;
}

const command command_eval = {
    .name = "eval",
    .operands = "TARGET --data FILE",
    .summary = "Score each file of a folder on labelled data, beside fp32",
    .options = options,
    .shared_options = {column_options},
    .most_words = 1,
    .run = run,
};
