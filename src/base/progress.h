/* How long work tells its caller where it is, and learns that it should stop. */
#pragma once

#include <stdint.h>

#include "base/error.h"

typedef enum progress_step {
    PROGRESS_DOWNLOAD,  /* counts bytes */
    PROGRESS_WRITE,     /* counts bytes */
    PROGRESS_VERIFY,    /* counts samples */
    PROGRESS_DETAIL,    /* the subject is a line for a verbose log */
    PROGRESS_WARNING,   /* the subject is a line that the user should see */
    PROGRESS_CALIBRATE, /* counts samples */
    PROGRESS_EVALUATE,  /* counts rows */
    PROGRESS_RESAMPLE,  /* counts the draws of a bootstrap */
    PROGRESS_LOAD,      /* counts files */
    PROGRESS_TIME,      /* counts percent */
    PROGRESS_PROFILE,   /* counts runs */
    PROGRESS_WORK,      /* counts nothing: it is only a chance to cancel */
} progress_step;

/* The callback returns false to cancel. It runs only on the thread that started the work. */
typedef struct progress {
    bool (*callback)(void *user, progress_step step, const char *subject, uint64_t done,
                     uint64_t total);
    void *user;
} progress;

/* False, with an ERROR_CANCELLED, when the work should stop. `total` is 0 if unknown.
 * Here and below, `listener` or its callback may be NULL. */
bool progress_report(const progress *listener, progress_step step, const char *subject,
                     uint64_t done, uint64_t total, error *err);

/* Sends a PROGRESS_DETAIL or PROGRESS_WARNING line. */
void progress_say(const progress *listener, progress_step step, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* Work that has nothing to count, such as reading, rewriting a graph or tokenizing, lies too deep
 * and in too many places to be handed a listener. So each thread has one, or NULL, for checks. */
void progress_watch(const progress *listener);

/* Cheap enough for every row or node. It reports PROGRESS_WORK if the thread's listener has heard
 * nothing for a twentieth of a second. */
bool progress_check(error *err);
