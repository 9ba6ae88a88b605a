#include "os/background.h"

#include <stdatomic.h>

#include "os/clock.h"
#include "os/locale.h"
#include "os/spawn.h"

struct background {
    background_work *work;
    void *context;
    pthread_t thread;
    _Atomic uint64_t done;
    atomic_bool cancelled, ended;
};

static bool take_count(void *user, progress_step step, const char *subject, uint64_t done,
                       uint64_t total)
{
    (void)step;
    (void)subject;
    background *b = user;
    if (total > 0)
        atomic_store(&b->done, done);
    return !atomic_load(&b->cancelled);
}

static void *run(void *argument)
{
    background *b = argument;
    locale_use_plain();
    progress relay = {take_count, b};
    progress_watch(&relay);
    b->work(b->context, &relay);
    atomic_store(&b->ended, true);
    return NULL;
}

static void stop(void *resource)
{
    background *b = resource;
    atomic_store(&b->cancelled, true);
    pthread_join(b->thread, NULL);
}

background *background_start(arena *memory, background_work *work, void *context)
{
    background *b = arena_new(memory, background, 1);
    if (!b)
        return NULL;
    b->work = work;
    b->context = context;
    return spawn_thread(&b->thread, run, b) && arena_defer(memory, stop, b) ? b : NULL;
}

bool background_wait(const background *b, const progress *listener, progress_step step,
                     const char *subject, uint64_t total, error *err)
{
    enum { NAP_MILLISECONDS = 2, NAPS_PER_REPORT = 25 };
    for (size_t naps = 0; !atomic_load(&b->ended); naps++) {
        if (naps % NAPS_PER_REPORT == 0 &&
            !progress_report(listener, step, subject, atomic_load(&b->done), total, err))
            return false;
        clock_nap(NAP_MILLISECONDS);
    }
    return true;
}
