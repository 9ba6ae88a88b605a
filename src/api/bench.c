#include "assess/bench.h"

#include "api/common.h"
#include "measure/feeds.h"
#include "os/threads.h"

_Static_assert(OXP_STEP_LOAD == (int)PROGRESS_LOAD && OXP_STEP_TIME == (int)PROGRESS_TIME &&
                   OXP_STEP_PROFILE == (int)PROGRESS_PROFILE,
               "steps are numbered alike");

typedef struct exported_file {
    oxp_timed_file about;
    ARRAY(oxp_operator_time) operators;
} exported_file;

struct oxp_benchmark {
    handle handle;
    oxp_benchmark_summary summary;
    exported_file *files;
    const char *json;
};

static const oxp_bench_options defaults = {.size = sizeof defaults, .seconds = 2};

void oxp_bench_options_init(oxp_bench_options *options, size_t size)
{
    options_export(options, size, &defaults, sizeof defaults);
}

static void export_file(handle *h, const benchmark *b, size_t which, exported_file *out)
{
    const benched_file *f = &b->files.items[which];
    const runner *r = &b->race.runners[which];
    out->about = (oxp_timed_file){
        .path = handle_keep(h, r->path),
        .precision = f->choice.precision,
        .bytes = f->bytes,
        .takes_text = f->takes_text,
        .load_milliseconds = 1000 * r->load_seconds,
        .median_milliseconds = 1000 * r->median_seconds,
        .p95_milliseconds = 1000 * r->p95_seconds,
        .samples_per_second = r->samples_per_second,
        .memory_bytes = r->memory_bytes,
        .speed = bench_speed(b, which),
    };
    for (size_t i = 0; i < r->operators.count; i++) {
        const operator_time *t = &r->operators.items[i];
        oxp_operator_time time = {handle_keep(h, t->name), t->calls, 1000 * t->seconds, t->percent};
        if (!array_push(&h->memory, &out->operators, time))
            no_memory(&h->err);
    }
}

static const char *describe_shapes(handle *h, const benchmark *b)
{
    if (!b->synthetic)
        return NULL;
    buffer text = {0};
    ports_print(batches_largest(b->race.runners->batches)->arrays, &text);
    const char *kept = text.failed ? no_memory(&h->err) : handle_keep(h, buffer_text(&text));
    buffer_free(&text);
    return kept;
}

/* The work has its own arena, so that the result holds no files open. */
static void run_benchmark(oxp_benchmark *r, const bench_settings *settings)
{
    handle *h = &r->handle;
    arena work = {0};
    benchmark b;
    if (bench(&b, &work, settings, &h->err)) {
        r->summary = (oxp_benchmark_summary){
            .file_count = b.files.count,
            .runs = b.race.runs,
            .batch_size = b.batch_size,
            .threads = settings->threads,
            .sample_origin = handle_keep(h, b.origin),
            .synthetic_inputs = describe_shapes(h, &b),
            .runtime_version = handle_keep(h, runtime_version(b.race.engine)),
        };
        r->files = arena_new(&h->memory, exported_file, b.files.count);
        for (size_t i = 0; r->files && i < b.files.count; i++)
            export_file(h, &b, i, &r->files[i]);
        r->json =
            r->files ? json_print(&h->memory, bench_report(&b), JSON_INDENTED) : no_memory(&h->err);
    }
    arena_free(&work);
}

static bool check_arguments(handle *h, const char *const *targets, size_t count,
                            const oxp_bench_options *o)
{
    bool ok = handle_require(h, (const void *)targets, "the list of targets");
    for (size_t i = 0; ok && i < count; i++)
        ok = handle_require(h, targets[i], "a target");
    if (o->batch_size < 0 || o->sequence_length < 0 || o->runs < 0)
        return fail(&h->err, ERROR_USAGE, "sizes and the number of runs cannot be negative");
    return ok && (o->runs > 0 || o->seconds > 0 ||
                  fail(&h->err, ERROR_USAGE, "the time to run for must be above 0"));
}

oxp_status oxp_bench(const char *const *targets, size_t count, const oxp_bench_options *options,
                     oxp_benchmark **result, oxp_error *failure)
{
    oxp_benchmark *r = handle_new(sizeof *r, failure);
    oxp_bench_options o = defaults;
    if (r && options_import(&r->handle, &o, sizeof o, options) &&
        check_arguments(&r->handle, targets, count, &o)) {
        bench_settings settings = {
            .targets = targets,
            .target_count = count,
            .precisions = o.precisions,
            .data = o.data,
            .shapes = o.shapes,
            .columns = {o.text_column, o.pair_column, o.label_column},
            .batch_size = (size_t)o.batch_size,
            .sequence_length = (size_t)o.sequence_length,
            .runs = (size_t)o.runs,
            .seconds = o.seconds,
            .threads = thread_count(o.threads),
            .profile = o.profile,
            .listener = handle_listener(&r->handle, o.progress, o.user),
        };
        run_benchmark(r, &settings);
    }
    oxp_status status = OXP_OK;
    *result = handle_finish(r, &status, failure);
    return status;
}

const oxp_benchmark_summary *oxp_benchmark_about(const oxp_benchmark *result)
{
    return &result->summary;
}

const oxp_timed_file *oxp_benchmark_file(const oxp_benchmark *result, size_t which)
{
    return which < result->summary.file_count ? &result->files[which].about : NULL;
}

const oxp_operator_time *oxp_benchmark_operator(const oxp_benchmark *result, size_t which,
                                                size_t index)
{
    bool exists =
        which < result->summary.file_count && index < result->files[which].operators.count;
    return exists ? &result->files[which].operators.items[index] : NULL;
}

const char *oxp_benchmark_json(const oxp_benchmark *result)
{
    return result->json;
}

void oxp_benchmark_free(oxp_benchmark *result)
{
    handle_free(result);
}
