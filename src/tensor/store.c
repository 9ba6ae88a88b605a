#include "tensor/store.h"

#include <stdatomic.h>
#include <string.h>

#include "base/checked.h"
#include "os/threads.h"

enum {
    /* The threads' tiles share one budget, so memory does not grow with the number of cores. */
    ALL_TILES_BYTES = 24 << 20,
    LARGEST_TILE_BYTES = 10 << 20,
    /* Beyond this many, threads only queue for the file's lock. */
    MOST_THREADS = 24,
    /* Tiles that are read in the order that they are written need only fit the cache. */
    STRAIGHT_TILE_BYTES = 384 << 10,
    /* After about this much, recipes forget what they remembered for their by-products. */
    ROUND_BYTES = 64 << 20,
};

typedef struct tile_job {
    const placement *place;
    tile part;
} tile_job;

typedef struct store {
    ARRAY(tile_job) jobs;
    workspace *workspaces;
    const progress *listener;
    uint64_t total;
    _Atomic uint64_t done;
} store;

static bool write_tile(const tile_job *job, const char *bytes, error *err)
{
    const tensor *t = job->place->tensor;
    tile part = job->part;
    size_t item = dtype_size(t->type);
    size_t rows_at_once = part.columns == t->columns ? part.rows : 1;
    for (size_t r = 0; r < part.rows; r += rows_at_once) {
        uint64_t first = (uint64_t)(part.row + r) * t->columns + part.column;
        if (!file_write(job->place->target, job->place->offset + first * item,
                        bytes + r * part.columns * item, rows_at_once * part.columns * item, err))
            return false;
    }
    return true;
}

static bool run_job(void *context, size_t index, size_t worker, error *err)
{
    store *s = context;
    const tile_job *job = &s->jobs.items[index];
    workspace *work = &s->workspaces[worker];
    work->err = err;
    size_t size = job->part.rows * job->part.columns * dtype_size(job->place->tensor->type);
    void *bytes = workspace_take(work, size);
    if (!bytes)
        return false;
    bool ok = tensor_read(job->place->tensor, job->part, bytes, job->part.columns, work) &&
              write_tile(job, bytes, err);
    workspace_release(work);
    uint64_t done = atomic_fetch_add(&s->done, size) + size;
    return ok && (worker > 0 ||
                  progress_report(s->listener, PROGRESS_WRITE, "weights", done, s->total, err));
}

static bool add_jobs(arena *memory, store *s, const placement *place, size_t budget)
{
    const tensor *t = place->tensor;
    tile step = tensor_tile_size(t, t->by_columns ? budget : STRAIGHT_TILE_BYTES);
    for (size_t row = 0; row < t->rows; row += step.rows) {
        for (size_t column = 0; column < t->columns; column += step.columns) {
            tile part = {row, min_size(step.rows, t->rows - row), column,
                         min_size(step.columns, t->columns - column)};
            if (!array_push(memory, &s->jobs, (tile_job){place, part}))
                return false;
        }
    }
    return true;
}

/* What is cheap once the rest has been written goes last. */
static bool store_round(store *s, const placement *first, const placement *end, size_t threads,
                        error *err)
{
    arena memory = {0};
    size_t budget = min_size(ALL_TILES_BYTES / threads, LARGEST_TILE_BYTES);
    bool ok = true;
    memset(&s->jobs, 0, sizeof s->jobs);
    for (int last = 0; last <= 1; last++) {
        for (const placement *p = first; ok && p < end; p++)
            ok = p->tensor->by_product != last || add_jobs(&memory, s, p, budget) ||
                 fail_memory(err);
    }
    ok = ok && parallel_for(threads, s->jobs.count, run_job, s, err);
    for (const placement *p = first; p < end; p++) {
        if (p->tensor->forget)
            p->tensor->forget(p->tensor);
    }
    arena_free(&memory);
    return ok;
}

/* A tensor stays with the by-products that follow it. */
static const placement *round_end(const placement *p, const placement *end)
{
    for (uint64_t bytes = 0; p < end && (bytes < ROUND_BYTES || p->tensor->by_product); p++)
        bytes += tensor_bytes(p->tensor);
    return p;
}

bool tensors_store(placement_list places, size_t threads, const progress *listener, error *err)
{
    if (places.count == 0)
        return true;
    threads = min_size(max_size(threads, 1), MOST_THREADS);
    arena memory = {0};
    store s = {.listener = listener, .workspaces = arena_new(&memory, workspace, threads)};
    if (!s.workspaces)
        return fail_memory(err);
    for (size_t i = 0; i < threads; i++)
        s.workspaces[i] = workspace_start(err);
    const placement *end = places.items + places.count;
    for (const placement *p = places.items; p < end; p++)
        s.total += tensor_bytes(p->tensor);
    bool ok = true;
    for (const placement *p = places.items; ok && p < end; p = round_end(p, end))
        ok = store_round(&s, p, round_end(p, end), threads, err);
    ok = ok && progress_report(listener, PROGRESS_WRITE, "weights", s.total, s.total, err);
    for (size_t i = 0; i < threads; i++)
        workspace_free(&s.workspaces[i]);
    arena_free(&memory);
    return ok;
}
