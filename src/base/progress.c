#include "base/progress.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/utf8.h"

static _Thread_local const progress *watcher;
static _Thread_local double last_heard;

static double seconds_now(void)
{
    struct timespec now = {0};
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static bool notify(const progress *listener, progress_step step, const char *subject, uint64_t done,
                   uint64_t total)
{
    if (!listener || !listener->callback)
        return true;
    char printable[ERROR_MESSAGE_SIZE];
    utf8_escape(printable, sizeof printable, subject, strlen(subject));
    /* The callback may call the library in its turn, with another listener or none. */
    const progress *outer = watcher;
    watcher = NULL;
    bool go_on = listener->callback(listener->user, step, printable, done, total);
    watcher = outer;
    /* After a refusal the next check asks again, in case its error was taken for a lesser one. */
    last_heard = go_on ? seconds_now() : 0;
    return go_on;
}

bool progress_report(const progress *listener, progress_step step, const char *subject,
                     uint64_t done, uint64_t total, error *err)
{
    return notify(listener, step, subject, done, total) || fail(err, ERROR_CANCELLED, "cancelled");
}

void progress_say(const progress *listener, progress_step step, const char *format, ...)
{
    char line[ERROR_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    notify(listener, step, line, 0, 0);
}

void progress_watch(const progress *listener)
{
    watcher = listener && listener->callback ? listener : NULL;
    last_heard = seconds_now();
}

bool progress_check(error *err)
{
    return !watcher || fabs(seconds_now() - last_heard) < 0.05 ||
           progress_report(watcher, PROGRESS_WORK, "", 0, 0, err);
}
