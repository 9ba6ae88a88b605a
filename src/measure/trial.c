#include "measure/trial.h"

#include <stdlib.h>

#include "base/sorting.h"
#include "ir/signature.h"
#include "measure/compare.h"
#include "os/clock.h"

enum {
    PROBES = 5,        /* texts that are also run alone, for the timing and the padding check */
    PROBE_PADDING = 3, /* so that even the longest of them is padded */
    LARGEST_BATCH = 16,
    MOST_BATCH_TOKENS = 512,
};

typedef struct running {
    const task_model *model;
    arena *memory;
    trial_texts texts;
    const char *subject;
    const progress *listener;
    trial *result;
    error *err;
    size_t done;
} running;

static bool note_batch_size(const running *r, size_t size)
{
    trial *t = r->result;
    size_t place = 0;
    while (place < t->batch_sizes.count && t->batch_sizes.items[place] < size)
        place++;
    if (place < t->batch_sizes.count && t->batch_sizes.items[place] == size)
        return true;
    if (!array_push(r->memory, &t->batch_sizes, size))
        return fail_memory(r->err);
    for (size_t i = t->batch_sizes.count - 1; i > place; i--)
        t->batch_sizes.items[i] = t->batch_sizes.items[i - 1];
    t->batch_sizes.items[place] = size;
    return true;
}

static bool run_batch(running *r, size_t first, size_t count, size_t extra_padding)
{
    r->done += count;
    return note_batch_size(r, count) &&
           predict(r->model, r->memory, r->texts.items + first, count, extra_padding,
                   r->result->predictions + first, r->err) &&
           progress_report(r->listener, PROGRESS_VERIFY, r->subject, r->done, r->texts.count,
                           r->err);
}

typedef struct batch {
    size_t first, count, tokens; /* with the padding */
} batch;

typedef ARRAY(batch) batch_list;

/* Texts of like length share a batch, since padding costs time in a file that keeps it. */
static bool plan_batches(const running *r, size_t first, size_t end, batch_list *batches)
{
    const token_list *texts = r->texts.items;
    while (first < end) {
        size_t shortest = texts[first].count;
        size_t count = 1;
        while (first + count < end && count < LARGEST_BATCH) {
            size_t length = texts[first + count].count;
            if (length > shortest + shortest / 6 + 1 || (count + 1) * length > MOST_BATCH_TOKENS)
                break;
            count++;
        }
        batch made = {first, count, count * texts[first + count - 1].count};
        if (!array_push(r->memory, batches, made))
            return fail_memory(r->err);
        first += count;
    }
    return true;
}

static int largest_first(const void *a, const void *b)
{
    const batch *x = a;
    const batch *y = b;
    if (x->tokens != y->tokens)
        return x->tokens > y->tokens ? -1 : 1;
    return (x->first > y->first) - (x->first < y->first);
}

/* Runs all texts but `skipped` of them from `gap` on. ONNX Runtime keeps its buffers, and takes new
 * ones for a batch that outgrows them, so the largest goes first. */
static bool run_batches(running *r, size_t gap, size_t skipped)
{
    batch_list batches = {0};
    bool ok = plan_batches(r, 0, gap, &batches) &&
              plan_batches(r, gap + skipped, r->texts.count, &batches);
    if (batches.count > 1)
        qsort(batches.items, batches.count, sizeof(batch), largest_first);
    for (size_t i = 0; ok && i < batches.count; i++)
        ok = run_batch(r, batches.items[i].first, batches.items[i].count, 0);
    return ok;
}

static size_t probe_count(trial_texts texts)
{
    return min_size(PROBES, texts.count);
}

static size_t first_probe(trial_texts texts)
{
    return (texts.count - probe_count(texts)) / 2;
}

/* They go last, when the session is warm. */
static bool run_probes(running *r)
{
    size_t first = first_probe(r->texts);
    size_t count = probe_count(r->texts);
    r->done = r->texts.count - count;
    prediction alone[PROBES];
    double seconds[PROBES];
    if (!run_batch(r, first, count, PROBE_PADDING))
        return false;
    for (size_t i = 0; i < count; i++) {
        double start = clock_seconds();
        if (!predict(r->model, r->memory, &r->texts.items[first + i], 1, 0, &alone[i], r->err))
            return false;
        seconds[i] = clock_seconds() - start;
    }
    sort_doubles(seconds, count);
    r->result->seconds_per_sample = seconds[count / 2];
    r->result->padding_error = predictions_error(r->result->predictions + first, alone, count);
    return note_batch_size(r, 1);
}

static bool keep_output(const running *r, const ndarray *output, output_rows *kept)
{
    size_t count = ndarray_count(output);
    size_t width = output->rank > 0 ? (size_t)output->dims[output->rank - 1] : 1;
    float *items = arena_new(r->memory, float, count);
    const char *name = signature_original_name(r->model->graph, output->name);
    *kept = (output_rows){arena_strdup(r->memory, name), items, width ? count / width : 0, width};
    if (!items || !kept->name)
        return fail_memory(r->err);
    ndarray_read_floats(output, 0, count, items);
    return true;
}

static bool run_feed(const running *r, const workload *w, size_t index, arena *scratch,
                     double *seconds)
{
    ndarray_list inputs;
    ndarray_list outputs;
    if (!workload_feed(w, r->model->session, index, scratch, &inputs, r->err))
        return false;
    double start = clock_seconds();
    if (!session_run(r->model->session, scratch, inputs, &outputs, r->err))
        return false;
    *seconds = clock_seconds() - start;

    const ndarray *mask = workload_mask(w, inputs);
    output_rows *kept = arena_new(r->memory, output_rows, outputs.count);
    if (!kept)
        return fail_memory(r->err);
    size_t count = 0;
    for (ndarray *output = outputs.items; output < outputs.items + outputs.count; output++) {
        if (ndarray_is_numeric(output) && (!workload_unpad(w, mask, scratch, output, r->err) ||
                                           !keep_output(r, output, &kept[count++])))
            return false;
    }
    r->result->predictions[index] = (prediction){kept, count};
    return count > 0 ||
           fail(r->err, ERROR_UNSUPPORTED, "no output of the graph is a tensor of numbers");
}

/* The time includes loading the file, which is small beside running it. */
static bool run_media(const running *r, const workload *w, size_t index, double *seconds)
{
    double start = clock_seconds();
    bool ok =
        workload_predict(w, r->model, index, r->memory, &r->result->predictions[index], r->err);
    *seconds = clock_seconds() - start;
    return ok;
}

static bool run_singly(const running *r, const workload *w)
{
    double *seconds = arena_new(r->memory, double, w->count);
    if (!seconds)
        return fail_memory(r->err);
    for (size_t i = 0; i < w->count; i++) {
        arena scratch = {0};
        bool ok = r->model->task ? run_media(r, w, i, &seconds[i])
                                 : run_feed(r, w, i, &scratch, &seconds[i]);
        arena_free(&scratch);
        if (!ok ||
            !progress_report(r->listener, PROGRESS_VERIFY, r->subject, i + 1, w->count, r->err))
            return false;
    }
    sort_doubles(seconds, w->count);
    r->result->seconds_per_sample = seconds[w->count / 2];
    return true;
}

static bool has_batches(const workload *w)
{
    return w->model.task && w->texts.count > 0;
}

bool trial_start(const workload *w, const session *s, arena *memory, const char *subject,
                 const progress *listener, trial *result, error *err)
{
    *result = (trial){.predictions = arena_new(memory, prediction, w->count)};
    if (!result->predictions)
        return fail_memory(err);
    task_model m = w->model;
    m.session = s;
    running r = {&m, memory, w->texts, subject, listener, result, err};
    return !has_batches(w) || run_batches(&r, first_probe(w->texts), probe_count(w->texts));
}

bool trial_finish(const workload *w, const session *s, arena *memory, const char *subject,
                  const progress *listener, trial *result, error *err)
{
    task_model m = w->model;
    m.session = s;
    running r = {&m, memory, w->texts, subject, listener, result, err};
    return has_batches(w) ? run_probes(&r) : run_singly(&r, w);
}

const prediction *trial_predict(const workload *w, const session *s, arena *memory, error *err)
{
    trial result = {.predictions = arena_new(memory, prediction, w->count)};
    if (!result.predictions)
        return no_memory(err);
    task_model m = w->model;
    m.session = s;
    running r = {&m, memory, w->texts, "", NULL, &result, err};
    bool ok = has_batches(w) ? run_batches(&r, 0, 0) : run_singly(&r, w);
    return ok ? result.predictions : NULL;
}
