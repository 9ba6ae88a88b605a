/* A benchmark as JSON. Keys may be added; none may change its meaning. */
#include <math.h>

#include "assess/bench.h"

enum { FORMAT_VERSION = 1, DIGITS = 6 };

static void put_count(json parent, const char *key, size_t count)
{
    if (count > 0)
        json_put_int(parent, key, (int64_t)count);
    else
        json_put_null(parent, key);
}

static void put_shapes(json shapes, ndarray_list arrays)
{
    for (const ndarray *a = arrays.items; arrays.count > 0 && a < arrays.items + arrays.count;
         a++) {
        json dims = json_put_array(shapes, a->name);
        for (int axis = 0; axis < a->rank; axis++)
            json_put_int(dims, NULL, a->dims[axis]);
    }
}

static void put_operators(json list, operator_times times)
{
    for (size_t i = 0; i < times.count; i++) {
        json entry = json_put_object(list, NULL);
        json_put_string(entry, "operator", times.items[i].name);
        json_put_number(entry, "calls", times.items[i].calls, DIGITS);
        json_put_number(entry, "milliseconds", 1000 * times.items[i].seconds, DIGITS);
        json_put_number(entry, "percent", times.items[i].percent, DIGITS);
    }
}

static void put_file(json files, const benchmark *b, size_t which)
{
    const benched_file *f = &b->files.items[which];
    const runner *r = &b->race.runners[which];
    json entry = json_put_object(files, NULL);
    json_put_string(entry, "path", r->path);
    json_put_string(entry, "precision", f->choice.precision);
    json_put_int(entry, "bytes", (int64_t)f->bytes);
    json_put_bool(entry, "takes_text", f->takes_text);
    put_shapes(json_put_object(entry, "largest_batch"), batches_largest(r->batches)->arrays);
    json_put_number(entry, "load_milliseconds", 1000 * r->load_seconds, DIGITS);
    json_put_number(entry, "median_milliseconds", 1000 * r->median_seconds, DIGITS);
    json_put_number(entry, "p95_milliseconds", 1000 * r->p95_seconds, DIGITS);
    json_put_number(entry, "samples_per_second", r->samples_per_second, DIGITS);
    if (isnan(r->memory_bytes))
        json_put_null(entry, "memory_bytes");
    else
        json_put_int(entry, "memory_bytes", (int64_t)r->memory_bytes);
    json_put_number(entry, "speed", bench_speed(b, which), DIGITS);
    if (b->settings.profile)
        put_operators(json_put_array(entry, "operators"), r->operators);
}

json bench_report(const benchmark *b)
{
    json report = json_new_object(b->memory, b->err);
    json_put_int(report, "format_version", FORMAT_VERSION);
    json_put_string(report, "onnxruntime", runtime_version(b->race.engine));
    put_count(report, "threads", b->race.threads);
    json_put_string(report, "sample_origin", b->origin);
    json_put_bool(report, "synthetic", b->synthetic);
    put_count(report, "batch_size", b->batch_size);
    put_count(report, "sequence_length", b->settings.sequence_length);
    put_count(report, "batches", b->race.runners->batches.count);
    put_count(report, "runs", b->race.runs);
    json files = json_put_array(report, "files");
    for (size_t i = 0; i < b->files.count; i++)
        put_file(files, b, i);
    return report;
}
