#include "os/threads.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/checked.h"
#include "os/locale.h"
#include "os/spawn.h"

typedef struct job_queue {
    job_function *run;
    void *context;
    size_t jobs;
    atomic_size_t next;
    atomic_bool stopped;
} job_queue;

typedef struct worker {
    job_queue *queue;
    pthread_t thread;
    size_t index;
    size_t failed_job; /* SIZE_MAX if none */
    error err;
} worker;

size_t thread_count(int requested)
{
    if (requested > 0)
        return (size_t)requested;
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return (size_t)CPU_COUNT(&allowed);
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (size_t)online : 1;
}

static void *work(void *argument)
{
    worker *self = argument;
    job_queue *queue = self->queue;
    while (!atomic_load(&queue->stopped)) {
        size_t job = atomic_fetch_add(&queue->next, 1);
        if (job >= queue->jobs)
            break;
        if (!queue->run(queue->context, job, self->index, &self->err)) {
            self->failed_job = job;
            atomic_store(&queue->stopped, true);
        }
    }
    return NULL;
}

static void *work_on_new_thread(void *argument)
{
    locale_use_plain();
    return work(argument);
}

bool parallel_for(size_t threads, size_t jobs, job_function *run, void *context, error *err)
{
    threads = max_size(min_size(threads, jobs), 1);
    worker *workers = calloc(threads, sizeof *workers);
    if (!workers)
        return fail_memory(err);
    job_queue queue = {.run = run, .context = context, .jobs = jobs};
    for (size_t i = 0; i < threads; i++)
        workers[i] = (worker){.queue = &queue, .index = i, .failed_job = SIZE_MAX};

    /* If the system refuses a thread, those that did start do its share. */
    size_t started = 1;
    while (started < threads &&
           spawn_thread(&workers[started].thread, work_on_new_thread, &workers[started]))
        started++;
    work(&workers[0]);

    const worker *earliest = &workers[0];
    for (size_t i = 1; i < started; i++) {
        pthread_join(workers[i].thread, NULL);
        if (workers[i].failed_job < earliest->failed_job)
            earliest = &workers[i];
    }
    bool ok = earliest->failed_job == SIZE_MAX;
    if (!ok)
        error_pass_on(err, &earliest->err);
    free(workers);
    return ok;
}
