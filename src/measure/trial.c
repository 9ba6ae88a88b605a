#include "measure/trial.h"

#include <stdlib.h>

#include "measure/compare.h"
#include "os/clock.h"

enum {
    PROBES = 5,        /* texts that are also run alone, for the timing and the padding check */
    PROBE_PADDING = 3, /* so that even the longest of them is padded */
    LARGEST_BATCH = 16,
    MOST_BATCH_TOKENS = 512,
};

typedef struct running {
    const text_model *model;
    arena *memory;
    trial_texts texts;
    const char *subject;
    const progress *listener;
    trial *result;
    error *err;
    size_t done;
    bool size_used[LARGEST_BATCH + 1];
} running;

static bool run_batch(running *r, size_t first, size_t count, size_t extra_padding)
{
    r->size_used[count] = true;
    r->done += count;
    return predict(r->model, r->memory, r->texts.items + first, count, extra_padding,
                   r->result->predictions + first, r->err) &&
           progress_report(r->listener, PROGRESS_VERIFY, r->subject, r->done, r->texts.count,
                           r->err);
}

/* Texts of like length share a batch, since padding costs time in a file that keeps it. */
static bool run_range(running *r, size_t first, size_t end)
{
    while (first < end) {
        size_t shortest = r->texts.items[first].count;
        size_t count = 1;
        while (first + count < end && count < LARGEST_BATCH) {
            size_t length = r->texts.items[first + count].count;
            if (length > shortest + shortest / 6 + 1 || (count + 1) * length > MOST_BATCH_TOKENS)
                break;
            count++;
        }
        if (!run_batch(r, first, count, 0))
            return false;
        first += count;
    }
    return true;
}

static int by_size(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static bool run_probes(running *r, size_t first, size_t count)
{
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
    r->size_used[1] = true;
    qsort(seconds, count, sizeof *seconds, by_size);
    r->result->seconds_per_text = seconds[count / 2];
    r->result->padding_error = predictions_error(r->result->predictions + first, alone, count);
    return true;
}

bool trial_run(const text_model *m, arena *memory, trial_texts texts, const char *subject,
               const progress *listener, trial *result, error *err)
{
    *result = (trial){.predictions = arena_new(memory, prediction, texts.count)};
    if (!result->predictions)
        return fail_memory(err);
    running r = {m, memory, texts, subject, listener, result, err};
    size_t probes = min_size(PROBES, texts.count);
    size_t first_probe = (texts.count - probes) / 2;
    /* The probes go last, when the session is warm. */
    if (!run_range(&r, 0, first_probe) || !run_range(&r, first_probe + probes, texts.count) ||
        !run_probes(&r, first_probe, probes))
        return false;
    for (size_t size = 1; size <= LARGEST_BATCH; size++) {
        if (r.size_used[size] && !array_push(memory, &result->batch_sizes, size))
            return fail_memory(err);
    }
    return true;
}
