#include "assess/race.h"

#include <math.h>

#include "base/sorting.h"
#include "os/clock.h"
#include "os/path.h"
#include "os/resident.h"

enum { FEWEST_RUNS = 3, MOST_UNASKED_RUNS = 100000, MOST_PROFILED_RUNS = 16 };

/* Turns of a single short run would find the caches filled by the file before, each time. */
static const double turn_seconds = 0.1;
static const double profile_seconds = 1;

/* A runner while the race is on. */
typedef struct lane {
    const session *session;
    ARRAY(double) seconds;
    double total_seconds;
    size_t samples;
} lane;

static const timed_batch *batch_for(const runner *f, size_t run)
{
    return &f->batches.items[run % f->batches.count];
}

/* A session keeps the room that a run needed, so the largest batch shows its full size. */
static bool load_and_warm_up(const race *r, runner *f, arena *memory, lane *l)
{
    double resident = resident_bytes();
    double began = clock_seconds();
    l->session = session_open(memory, r->engine, f->path, r->threads, r->err);
    f->load_seconds = clock_seconds() - began;
    if (!l->session || !batch_run(l->session, batches_largest(f->batches), r->err))
        return false;
    double growth = resident_bytes() - resident;
    f->memory_bytes = growth < 0 ? 0 : growth;
    return true;
}

static bool report_time(const race *r, const lane *lanes)
{
    size_t runs = 0;
    double seconds = 0;
    for (size_t i = 0; i < r->count; i++) {
        runs += lanes[i].seconds.count;
        seconds += lanes[i].total_seconds;
    }
    double share = r->runs ? (double)runs / (double)r->runs : seconds / r->seconds;
    uint64_t percent = (uint64_t)fmin(100, 100 * share / (double)r->count);
    const char *subject = r->count == 1 ? path_name(r->runners->path) : "in turns";
    return progress_report(r->listener, PROGRESS_TIME, subject, percent, 100, r->err);
}

static bool take_turn(const race *r, arena *memory, lane *lanes, size_t which, size_t runs)
{
    lane *l = &lanes[which];
    for (size_t i = 0; i < runs; i++) {
        const timed_batch *batch = batch_for(&r->runners[which], l->seconds.count);
        double began = clock_seconds();
        if (!batch_run(l->session, batch, r->err))
            return false;
        double seconds = clock_seconds() - began;
        l->total_seconds += seconds;
        l->samples += batch->samples;
        if (!array_push(memory, &l->seconds, seconds))
            return fail_memory(r->err);
        if (!report_time(r, lanes))
            return false;
    }
    return true;
}

/* How many runs each file makes in the next round; 0 if the race is over. */
static size_t plan_round(const race *r, const lane *lanes)
{
    size_t done = lanes->seconds.count;
    double slowest = 0;
    double spent = 0;
    for (size_t i = 0; i < r->count; i++) {
        slowest = fmax(slowest, lanes[i].total_seconds);
        spent += lanes[i].total_seconds;
    }
    if (!r->runs && done >= FEWEST_RUNS && spent >= r->seconds * (double)r->count)
        return 0;
    size_t left = (r->runs ? r->runs : MOST_UNASKED_RUNS) - done;
    double turn = r->runs ? turn_seconds : fmin(turn_seconds, r->seconds / 4);
    /* At most doubling, since the first batches may have been short ones. */
    double fitting = slowest > 0 ? fmin(turn / slowest, 1) * (double)done : 1;
    return min_size(left, max_size((size_t)fitting, 1));
}

static void sum_up(lane *l, runner *f)
{
    double *times = l->seconds.items;
    size_t count = l->seconds.count;
    if (count == 0)
        return;
    sort_doubles(times, count);
    f->median_seconds = (times[(count - 1) / 2] + times[count / 2]) / 2;
    f->p95_seconds = times[round_up(95 * count, 100) / 100 - 1];
    f->mean_seconds = l->total_seconds / (double)count;
    f->samples_per_second = (double)l->samples / l->total_seconds;
}

static bool run_lanes(race *r, arena *memory, lane *lanes)
{
    for (size_t i = 0; i < r->count; i++) {
        if (!progress_report(r->listener, PROGRESS_LOAD, "files to measure", i, r->count, r->err) ||
            !load_and_warm_up(r, &r->runners[i], memory, &lanes[i]))
            return false;
    }
    for (size_t round = 0, runs = 1; runs > 0; runs = plan_round(r, lanes), round++) {
        for (size_t i = 0; i < r->count; i++) { /* Another file goes first in each round. */
            if (!take_turn(r, memory, lanes, (round + i) % r->count, runs))
                return false;
        }
    }
    r->runs = lanes->seconds.count;
    for (size_t i = 0; i < r->count; i++)
        sum_up(&lanes[i], &r->runners[i]);
    return true;
}

bool race_run(race *r)
{
    arena scratch = {0};
    lane *lanes = arena_new(&scratch, lane, r->count);
    bool ok = lanes ? run_lanes(r, &scratch, lanes) : fail_memory(r->err);
    arena_free(&scratch);
    return ok;
}

static bool profile(const race *r, runner *f, size_t runs)
{
    arena scratch = {0};
    profiler p;
    bool ok = profiler_open(&p, &scratch, r->engine, f->path, r->threads, r->err) &&
              batch_run(p.session, batches_largest(f->batches), r->err);
    for (size_t i = 0; ok && i < runs; i++)
        ok = progress_report(r->listener, PROGRESS_PROFILE, path_name(f->path), i, runs, r->err) &&
             batch_run(p.session, batch_for(f, i), r->err);
    ok = ok && profiler_finish(&p, runs, r->memory, &f->operators, r->err);
    arena_free(&scratch);
    return ok;
}

bool race_profile(const race *r)
{
    double runs = (double)min_size(r->runs, MOST_PROFILED_RUNS);
    for (size_t i = 0; i < r->count; i++)
        runs = fmin(runs, ceil(profile_seconds / r->runners[i].mean_seconds));
    for (size_t i = 0; i < r->count; i++) {
        if (!profile(r, &r->runners[i], (size_t)runs))
            return false;
    }
    return true;
}
