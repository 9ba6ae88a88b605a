/* The tokenizer's graph against the tokenizer itself. */
#include "base/checked.h"
#include "pipeline/text_files.h"
#include "textio/caller.h"

enum { BATCH = 16 };

/* Inputs that are all texts or all pairs, and the rows that they should give. */
typedef struct batch {
    arena memory;
    text_input inputs[BATCH];
    window_list rows[BATCH];
    size_t count;
} batch;

/* Leaves out what the tokenizer refuses to cover with windows. */
static bool add_input(const text_job *job, batch *b, text_input input, error *problem)
{
    const tokenizer *t = job->model.tokenizer;
    framing frame = job->frame;
    window_list rows = {0};
    token_list row = {0};
    if (frame.windows)
        tokenizer_encode_windows(t, &b->memory, input.text, input.pair, frame.length, frame.overlap,
                                 &rows, problem);
    else if (tokenizer_encode(t, &b->memory, input.text, input.pair, frame.length, &row, problem) &&
             !array_push(&b->memory, &rows, row))
        no_memory(problem);
    if (frame.windows && problem->kind == ERROR_INPUT) {
        error_clear(problem);
        return true;
    }
    b->inputs[b->count] = input;
    b->rows[b->count++] = rows;
    return !failed(problem);
}

static bool row_is(ndarray_list outputs, size_t row, token_list expected)
{
    const ndarray *ids = ndarray_find(outputs, "input_ids");
    const ndarray *mask = ndarray_find(outputs, "attention_mask");
    const ndarray *types = ndarray_find(outputs, "token_type_ids");
    size_t length = (size_t)ids->dims[1];
    bool same = row < (size_t)ids->dims[0] && expected.count <= length;
    for (size_t i = 0, at = row * length; same && i < length; i++, at++) {
        same = ndarray_get(mask, at) == (i < expected.count) &&
               (i >= expected.count || (ndarray_get(ids, at) == expected.items[i].id &&
                                        ndarray_get(types, at) == expected.items[i].type_id));
    }
    return same;
}

static bool check_batch(text_job *job, const session *s, batch *b, error *problem)
{
    ndarray_list outputs;
    if (!text_file_run(s, &b->memory, b->inputs, b->count, &outputs, problem))
        return false;
    for (size_t i = 0, row = 0; i < b->count; i++) {
        job->ids_compared++;
        for (size_t k = 0; k < b->rows[i].count; k++) {
            if (!row_is(outputs, row++, b->rows[i].items[k]))
                return fail(problem, ERROR_VERIFICATION,
                            "its token ids differ from the tokenizer's for %s",
                            text_sample_name(job, &b->inputs[i]));
        }
    }
    return true;
}

static bool check_all(text_job *job, const session *s, bool paired, error *problem)
{
    input_list samples = job->samples;
    bool ok = true;
    for (size_t next = 0; ok && next < samples.count;) {
        batch b = {0};
        for (; ok && next < samples.count && b.count < BATCH; next++) {
            if ((samples.items[next].pair.bytes != NULL) == paired)
                ok = add_input(job, &b, samples.items[next], problem);
        }
        ok = ok && (b.count == 0 || check_batch(job, s, &b, problem)) &&
             progress_report(&job->c->settings.listener, PROGRESS_VERIFY, "the tokenizer's graph",
                             job->ids_compared, samples.count, problem);
        arena_free(&b.memory);
    }
    return ok;
}

void text_verify_ids(text_job *job, const char *path, error *problem)
{
    arena memory = {0};
    const session *s = session_open(&memory, job->c->engine, path, 1, problem);
    if (s && check_all(job, s, false, problem))
        check_all(job, s, true, problem);
    arena_free(&memory);
}
