#include "tensor/store.h"

#include <stdatomic.h>
#include <string.h>

#include "base/checked.h"
#include "os/threads.h"
#include "tensor/groups.h"

enum {
    /* The threads' tiles share one budget, so memory does not grow with the number of cores. */
    ALL_TILES_BYTES = 24 << 20,
    /* Out of it come the strips of further threads, and the graphs of very deep models. */
    USUAL_THREADS = 2,
    BYTES_PER_THREAD = 640 << 10,
    USUAL_TENSORS = 800,
    BYTES_PER_TENSOR = 10 << 10,
    LEAST_TILES_BYTES = 8 << 20,
    /* A matrix is transposed fastest in one go. This holds a base model's as fp32 and int8. */
    LARGEST_TILE_BYTES = 12 << 20,
    /* If it must be cut anyway, larger pieces gain nothing. */
    LARGEST_PIECE_BYTES = 6 << 20,
    SHORTEST_READ = 128, /* elements */
    /* Beyond this many, threads only queue for the file's lock. */
    MOST_THREADS = 24,
    /* Tiles that are read in the order that they are written need only fit the cache. */
    STRAIGHT_TILE_BYTES = 640 << 10,
    /* A tall tile is filled in strips of this many columns, which are rows of its source. */
    STRIP_COLUMNS = 64,
    /* After about this much, recipes forget what they remembered for their by-products. */
    ROUND_BYTES = 64 << 20,
};

typedef struct tile_job {
    const member *first, *end;
    tile part;
} tile_job;

typedef struct store {
    ARRAY(tile_job) jobs;
    workspace *workspaces;
    size_t threads;
    size_t tall_bytes; /* for each thread */
    const progress *listener;
    uint64_t total;
    _Atomic uint64_t done;
} store;

static size_t tile_bytes(const member *m, tile part)
{
    return part.rows * part.columns * dtype_size(m->place->tensor->type);
}

/* Of one element of each. */
static size_t group_item_size(const member *first, const member *end)
{
    size_t size = 0;
    for (const member *m = first; m < end; m++)
        size += dtype_size(m->place->tensor->type);
    return max_size(size, 1);
}

static bool write_tile(const placement *place, tile part, const char *bytes, error *err)
{
    const tensor *t = place->tensor;
    size_t item = dtype_size(t->type);
    size_t rows_at_once = part.columns == t->columns ? part.rows : 1;
    for (size_t r = 0; r < part.rows; r += rows_at_once) {
        uint64_t first = (uint64_t)(part.row + r) * t->columns + part.column;
        if (!file_write(place->target, place->offset + first * item,
                        bytes + r * part.columns * item, rows_at_once * part.columns * item, err))
            return false;
    }
    return true;
}

static bool store_in_turn(const tile_job *job, char *spare, workspace *work)
{
    for (const member *m = job->first; m < job->end; m++) {
        const void *bytes = tensor_borrow(m->place->tensor, job->part, spare, work);
        if (!bytes || !write_tile(m->place, job->part, bytes, work->err))
            return false;
    }
    return true;
}

static size_t tile_room(const member *m, tile part)
{
    return round_up(tile_bytes(m, part), 64);
}

/* Tall tiles do not fit the cache, so each strip of the source serves them all before the next. */
static bool store_side_by_side(const tile_job *job, char *tiles, workspace *work)
{
    tile part = job->part;
    for (size_t done = 0; done < part.columns; done += STRIP_COLUMNS) {
        tile strip = {part.row, part.rows, part.column + done,
                      min_size(STRIP_COLUMNS, part.columns - done)};
        char *out = tiles;
        for (const member *m = job->first; m < job->end; out += tile_room(m++, part)) {
            const tensor *t = m->place->tensor;
            if (!tensor_read(t, strip, out + done * dtype_size(t->type), part.columns, work))
                return false;
        }
    }
    for (const member *m = job->first; m < job->end; tiles += tile_room(m++, part)) {
        if (!write_tile(m->place, part, tiles, work->err))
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
    size_t size = 0;
    size_t room = 0;
    for (const member *m = job->first; m < job->end; m++) {
        size += tile_bytes(m, job->part);
        room += tile_room(m, job->part);
    }
    bool tall = job->first->place->tensor->by_columns;
    /* Growing step by step would mean fresh pages each time. Unused ones cost nothing. */
    char *bytes = workspace_take(work, tall ? max_size(room, s->tall_bytes) : room);
    if (!bytes)
        return false;
    bool ok = tall && job->end - job->first > 1 ? store_side_by_side(job, bytes, work)
                                                : store_in_turn(job, bytes, work);
    workspace_release(work);
    uint64_t done = atomic_fetch_add(&s->done, size) + size;
    return ok && (worker > 0 ||
                  progress_report(s->listener, PROGRESS_WRITE, "weights", done, s->total, err));
}

static tile tile_size(const store *s, const member *first, const member *end)
{
    const tensor *t = first->place->tensor;
    size_t item = group_item_size(first, end);
    if (!t->by_columns)
        return tensor_tile_size(t, STRAIGHT_TILE_BYTES / item * dtype_size(t->type));
    if (tensor_count(t) <= s->tall_bytes / item)
        return (tile){.rows = t->rows, .columns = t->columns};
    /* A short write costs ten times what a short read does, so a piece is as wide as it can be. */
    size_t items = min_size(s->tall_bytes, LARGEST_PIECE_BYTES) / item;
    size_t rows = min_size(max_size(items / t->columns, SHORTEST_READ), t->rows);
    return (tile){.rows = rows, .columns = min_size(t->columns, items / rows)};
}

static bool add_jobs(arena *memory, store *s, const member *first, const member *end)
{
    const tensor *t = first->place->tensor;
    if (tensor_count(t) == 0)
        return true;
    tile step = tile_size(s, first, end);
    for (size_t row = 0; row < t->rows; row += step.rows) {
        for (size_t column = 0; column < t->columns; column += step.columns) {
            tile part = {row, min_size(step.rows, t->rows - row), column,
                         min_size(step.columns, t->columns - column)};
            if (!array_push(memory, &s->jobs, (tile_job){first, end, part}))
                return false;
        }
    }
    return true;
}

/* What is cheap once the rest has been written goes last. */
static bool store_round(store *s, const member *first, const member *end, error *err)
{
    arena memory = {0};
    bool ok = true;
    memset(&s->jobs, 0, sizeof s->jobs);
    for (int last = 0; last <= 1; last++) {
        for (const member *m = first; ok && m < end; m = group_end(m, end))
            ok = m->place->tensor->by_product != last ||
                 add_jobs(&memory, s, m, group_end(m, end)) || fail_memory(err);
    }
    ok = ok && parallel_for(s->threads, s->jobs.count, run_job, s, err);
    for (const member *m = first; m < end; m++) {
        if (m->place->tensor->forget)
            m->place->tensor->forget(m->place->tensor);
    }
    arena_free(&memory);
    return ok;
}

/* Threads wait for each other at the end of a round, so what remembers little counts for little. */
static const member *round_end(const member *m, const member *end)
{
    for (uint64_t bytes = 0; m < end && (bytes < ROUND_BYTES || m->leader == m[-1].leader); m++)
        bytes += tensor_bytes(m->place->tensor) / (m->place->tensor->weight ? 16 : 1);
    return m;
}

static size_t tall_tile_bytes(size_t threads, size_t tensors)
{
    size_t spent = (max_size(threads, USUAL_THREADS) - USUAL_THREADS) * BYTES_PER_THREAD +
                   (max_size(tensors, USUAL_TENSORS) - USUAL_TENSORS) * BYTES_PER_TENSOR;
    size_t left = ALL_TILES_BYTES - min_size(spent, ALL_TILES_BYTES - LEAST_TILES_BYTES);
    return min_size(left / threads, LARGEST_TILE_BYTES);
}

bool tensors_store(placement_list places, size_t threads, const progress *listener, error *err)
{
    if (places.count == 0)
        return true;
    arena memory = {0};
    store s = {.listener = listener, .threads = min_size(max_size(threads, 1), MOST_THREADS)};
    s.tall_bytes = tall_tile_bytes(s.threads, places.count);
    s.workspaces = arena_new(&memory, workspace, s.threads);
    const member *members = s.workspaces ? groups_arrange(&memory, places) : NULL;
    if (!members) {
        arena_free(&memory);
        return fail_memory(err);
    }
    for (size_t i = 0; i < s.threads; i++) {
        s.workspaces[i] = workspace_start(err);
        s.workspaces[i].holds = true;
    }
    for (size_t i = 0; i < places.count; i++)
        s.total += tensor_bytes(places.items[i].tensor);
    const member *end = members + places.count;
    bool ok = true;
    for (const member *m = members; ok && m < end; m = round_end(m, end))
        ok = store_round(&s, m, round_end(m, end), err);
    ok = ok && progress_report(listener, PROGRESS_WRITE, "weights", s.total, s.total, err);
    for (size_t i = 0; i < s.threads; i++)
        workspace_free(&s.workspaces[i]);
    arena_free(&memory);
    return ok;
}
