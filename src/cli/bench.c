#include <math.h>

#include "cli.h"

enum { OPERATORS_SHOWN = 12, ENOUGH_RUNS = 20 };

static const option options[] = {
    {"precision", 'p', "LIST", "Which files of a folder (default: all)"},
    {"batch-size", 0, "N", "Samples in each run (default: 1, or what a file fixes)"},
    {"sequence-length", 0, "N", "Cut or repeat each text to N tokens"},
    {"data", 0, "FILE", "Texts, arrays, recordings or pictures to run on"},
    {"shape", 0, "NAME=2x128", "The shape of a synthetic input"},
    {"seconds", 0, "N", "How long to run, for each file (default: 2)"},
    {"runs", 0, "N", "Run each file N times instead"},
    {"profile", 0, NULL, "Also show the time by operator"},
    {0},
};

/* To three digits or more. */
static cell figure_cell(double number, const char *unit)
{
    int decimals = (number < 100) + (number < 10) + (number < 1);
    cell c;
    snprintf(c.text, sizeof c.text, "%.*f%s", decimals, number, unit);
    return c;
}

static void print_setting(const oxp_benchmark_summary *s, int sequence_length)
{
    print_text(s->sample_origin);
    if (s->batch_size > 0)
        printf(" · batch size %zu", s->batch_size);
    if (sequence_length > 0)
        printf(" · sequence length %d", sequence_length);
    printf(" · %zu thread%s · %zu run%s · ONNX Runtime %s\n", s->threads,
           s->threads == 1 ? "" : "s", s->runs, s->runs == 1 ? "" : "s", s->runtime_version);
    if (s->synthetic_inputs) {
        print_text(s->synthetic_inputs);
        printf("\n");
    }
}

static void print_row(const oxp_timed_file *f, bool is_first, int width)
{
    print_padded(f->path, width);
    cell memory = isnan(f->memory_bytes) ? (cell){"unknown"} : size_cell((uint64_t)f->memory_bytes);
    printf(" %9s %9s %9s %9s %9s %9s", size_cell(f->bytes).text,
           figure_cell(f->load_milliseconds, " ms").text,
           figure_cell(f->median_milliseconds, " ms").text,
           figure_cell(f->p95_milliseconds, " ms").text,
           figure_cell(f->samples_per_second, "").text, memory.text);
    if (!is_first)
        printf("   %.2f× %s", f->speed < 1 ? 1 / f->speed : f->speed,
               f->speed < 1 ? "slower" : "faster");
    printf("\n");
}

static void print_table(const oxp_benchmark *result)
{
    const oxp_benchmark_summary *s = oxp_benchmark_about(result);
    int width = 4;
    bool takes_text = false;
    for (size_t i = 0; i < s->file_count; i++) {
        const oxp_timed_file *f = oxp_benchmark_file(result, i);
        width = widened(width, f->path);
        takes_text |= f->takes_text;
    }
    printf("\n%s%-*s %9s %9s %9s %9s %9s %9s%s\n", colour(stdout, "\033[1m"), width, "file", "size",
           "load", "median", "p95", "samples/s", "memory", colour(stdout, "\033[0m"));
    for (size_t i = 0; i < s->file_count; i++)
        print_row(oxp_benchmark_file(result, i), i == 0, width);
    printf("\nTimes are for a batch. Memory is what loading the file and running its largest batch "
           "added.\n");
    if (takes_text)
        printf("Only a file that takes text is timed with its tokenizing and decoding.\n");
    if (s->runs < ENOUGH_RUNS)
        printf("With fewer than %d runs, p95 is just the slowest.\n", ENOUGH_RUNS);
}

static void print_operator(const oxp_operator_time *t, int width)
{
    printf("  ");
    print_padded(t->name, width);
    printf(" %7.0f %10s %5.1f %%\n", t->calls, figure_cell(t->milliseconds, " ms").text,
           t->percent);
}

static void print_profile(const oxp_benchmark *result, size_t file)
{
    enum { WIDTH = 32 };
    printf("\n%s", colour(stdout, "\033[1m"));
    print_text(oxp_benchmark_file(result, file)->path);
    printf("\n  %-*s %7s %10s %7s%s\n", WIDTH, "operator", "calls", "per batch", "share",
           colour(stdout, "\033[0m"));
    oxp_operator_time rest = {"the others, which --json lists"};
    const oxp_operator_time *t = NULL;
    for (size_t i = 0; (t = oxp_benchmark_operator(result, file, i)); i++) {
        if (i < OPERATORS_SHOWN) {
            print_operator(t, WIDTH);
            continue;
        }
        rest.calls += t->calls;
        rest.milliseconds += t->milliseconds;
        rest.percent += t->percent;
    }
    if (rest.calls > 0)
        print_operator(&rest, WIDTH);
}

static bool read_options(const arguments *args, oxp_bench_options *o)
{
    if (option_uses(args, "data") > 1)
        return usage_error(args->command, "bench takes only one --data");
    if (has_option(args, "runs") && has_option(args, "seconds"))
        return usage_error(args->command, "give --runs or --seconds, not both");
    o->precisions = option_list(args, "precision");
    o->data = option_text(args, "data");
    o->shapes = option_list(args, "shape");
    o->text_column = option_list(args, "text-column");
    o->label_column = option_text(args, "label-column");
    o->profile = has_option(args, "profile");
    int seconds = (int)o->seconds;
    bool ok = option_threads(args, &o->threads) &&
              option_int(args, "batch-size", 1, 4096, &o->batch_size) &&
              option_int(args, "sequence-length", 1, 10000000, &o->sequence_length) &&
              option_int(args, "runs", 1, 10000000, &o->runs) &&
              option_int(args, "seconds", 1, 86400, &seconds);
    o->seconds = seconds;
    return ok;
}

static int run(const arguments *args)
{
    oxp_bench_options o;
    oxp_bench_options_init(&o, sizeof o);
    if (!read_options(args, &o))
        return EXIT_USAGE;
    display d = display_start(args);
    o.progress = display_progress;
    o.user = &d;
    oxp_benchmark *result = NULL;
    oxp_error failure;
    oxp_bench(args->words, args->word_count, &o, &result, &failure);
    display_finish(&d);
    if (!result)
        return report_error(&failure);
    if (has_option(args, "json")) {
        puts(oxp_benchmark_json(result));
    } else if (!has_option(args, "quiet")) {
        print_setting(oxp_benchmark_about(result), o.sequence_length);
        print_table(result);
        for (size_t i = 0; o.profile && oxp_benchmark_file(result, i); i++)
            print_profile(result, i);
    }
    oxp_benchmark_free(result);
    return EXIT_DONE;
}

const command command_bench = {
    .name = "bench",
    .operands = "TARGET...",
    .summary = "Time files side by side: load, latency, throughput and memory",
    .options = options,
    .shared_options = {column_options},
    .most_words = SIZE_MAX,
    .run = run,
};
