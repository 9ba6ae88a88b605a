#include "pipeline/run_file.h"

#include "os/background.h"
#include "os/clock.h"

/* While `ahead` works, this is all its own: it touches nothing of the conversion. */
typedef struct file_run {
    const runtime *engine;
    const char *path, *name;
    size_t threads;
    workload workload;

    arena thread_memory, session_memory;
    arena results; /* freed with the conversion */
    background *ahead;
    const session *session;
    trial trial;
    error problem;
    double load_seconds, run_seconds;
} file_run;

static void free_results(void *resource)
{
    arena_free(&((file_run *)resource)->results);
}

static file_run *prepare(conversion *c, const graph_file *f)
{
    file_run made = {c->engine, f->output.path, f->name, c->settings.threads, c->workload};
    file_run *r = arena_copy(c->memory, &made, sizeof made);
    return r && arena_defer(c->memory, free_results, r) ? r : no_memory(c->err);
}

static void load_and_run_batches(void *context, const progress *listener)
{
    file_run *r = context;
    double start = clock_seconds();
    r->session = session_open(&r->session_memory, r->engine, r->path, r->threads, &r->problem);
    double loaded = clock_seconds();
    if (r->session && r->workload.count > 0)
        trial_start(&r->workload, r->session, &r->results, r->name, listener, &r->trial,
                    &r->problem);
    r->load_seconds = loaded - start;
    r->run_seconds = clock_seconds() - loaded;
}

void run_file_in_background(conversion *c, graph_file *f)
{
    file_run *r = prepare(c, f);
    if (r && (r->ahead = background_start(&r->thread_memory, load_and_run_batches, r)))
        f->run = r;
}

/* What is no fault of the file, such as being cancelled, ends the conversion. */
static void pass_on_failure(conversion *c, const error *problem)
{
    if (problem->kind != ERROR_RUNTIME && problem->kind != ERROR_UNSUPPORTED)
        error_pass_on(c->err, problem);
}

void run_file_early(conversion *c, graph_file *f)
{
    const progress *listener = &c->settings.listener;
    if (!progress_report(listener, PROGRESS_VERIFY, f->name, 0, c->workload.count, c->err) ||
        !(f->run = prepare(c, f)))
        return;
    load_and_run_batches(f->run, listener);
    pass_on_failure(c, &f->run->problem);
}

static void drop(graph_file *f)
{
    if (!f->run)
        return;
    arena_free(&f->run->thread_memory);
    arena_free(&f->run->session_memory);
    f->run = NULL;
}

void run_file_drop_all(conversion *c)
{
    for (graph_file *f = c->files; f < c->files + c->file_count; f++)
        drop(f);
}

static bool run_timed(file_run *r, const progress *listener)
{
    double start = clock_seconds();
    if (failed(&r->problem) || r->workload.count == 0 ||
        !trial_finish(&r->workload, r->session, &r->results, r->name, listener, &r->trial,
                      &r->problem))
        return false;
    progress_say(listener, PROGRESS_DETAIL, "%s loaded in %.2f s and ran in %.2f s", r->name,
                 r->load_seconds, r->run_seconds + clock_seconds() - start);
    return true;
}

bool run_file(conversion *c, graph_file *f, error *problem)
{
    const progress *listener = &c->settings.listener;
    if (!f->run)
        run_file_early(c, f);
    file_run *r = f->run;
    if (!r || failed(c->err) ||
        (r->ahead &&
         !background_wait(r->ahead, listener, PROGRESS_VERIFY, f->name, c->workload.count, c->err)))
        return false;
    f->was_run = run_timed(r, listener);
    f->trial = r->trial;
    *problem = r->problem;
    drop(f);
    pass_on_failure(c, problem);
    return r->session != NULL;
}
