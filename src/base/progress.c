#include "base/progress.h"

#include <stdio.h>
#include <string.h>

#include "base/utf8.h"

static bool notify(const progress *listener, progress_step step, const char *subject, uint64_t done,
                   uint64_t total)
{
    if (!listener || !listener->callback)
        return true;
    char printable[ERROR_MESSAGE_SIZE];
    utf8_escape(printable, sizeof printable, subject, strlen(subject));
    return listener->callback(listener->user, step, printable, done, total);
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
