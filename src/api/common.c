#include "api/common.h"

#include <string.h>

#include "base/checked.h"

_Static_assert(OXP_ERROR_USAGE == (int)ERROR_USAGE && OXP_ERROR_INTERNAL == (int)ERROR_INTERNAL,
               "statuses are error kinds");
_Static_assert(OXP_STEP_WORK == (int)PROGRESS_WORK, "steps are numbered alike");
_Static_assert(sizeof(oxp_error) == sizeof(error), "errors hold the same texts");

void *handle_new(size_t size, oxp_error *failure)
{
    handle start = {.callers_locale = locale_use_plain(),
                    .memory_failures = error_memory_failures()};
    handle *h = arena_alloc(&start.memory, 1, size);
    if (h) {
        *h = start;
    } else {
        no_memory(&start.err);
        handle_status(&start, failure);
    }
    return h;
}

void handle_free(void *object)
{
    if (object)
        arena_free(&((handle *)object)->memory);
}

static bool relay(void *context, progress_step step, const char *subject, uint64_t done,
                  uint64_t total)
{
    handle *h = context;
    if (h->cancelled)
        return false;
    locale_restore(h->callers_locale);
    h->cancelled = !h->callback(h->user, &(oxp_progress){(oxp_step)step, subject, done, total});
    locale_use_plain();
    return !h->cancelled;
}

progress handle_listener(handle *h, oxp_progress_callback callback, void *user)
{
    h->callback = callback;
    h->user = user;
    h->listener = (progress){callback ? relay : NULL, h};
    progress_watch(&h->listener);
    return h->listener;
}

oxp_status handle_status(handle *h, oxp_error *failure)
{
    if (h->err.kind != ERROR_MEMORY && error_memory_failures() != h->memory_failures) {
        error_clear(&h->err);
        no_memory(&h->err);
    }
    if (h->cancelled && failed(&h->err) && h->err.kind != ERROR_VERIFICATION) {
        error_clear(&h->err); /* it may have been passed on as another */
        error_set(&h->err, ERROR_CANCELLED, "cancelled");
    }
    progress_watch(NULL);
    locale_restore(h->callers_locale);
    if (failure) {
        failure->status = (oxp_status)h->err.kind;
        memcpy(failure->message, h->err.message, sizeof failure->message);
        memcpy(failure->hint, h->err.hint, sizeof failure->hint);
    }
    return (oxp_status)h->err.kind;
}

void *handle_finish(void *object, oxp_status *status, oxp_error *failure)
{
    *status = object ? handle_status(object, failure) : OXP_ERROR_MEMORY;
    if (*status == OXP_OK)
        return object;
    handle_free(object);
    return NULL;
}

const char *handle_keep(handle *h, const char *text)
{
    const char *kept = text ? arena_strdup(&h->memory, text) : NULL;
    return kept || !text ? kept : no_memory(&h->err);
}

bool handle_require(handle *h, const void *argument, const char *name)
{
    return argument || fail(&h->err, ERROR_USAGE, "%s is NULL", name);
}

void options_export(void *theirs, size_t size, const void *ours, size_t our_size)
{
    memset(theirs, 0, size);
    memcpy(theirs, ours, min_size(size, our_size));
    memcpy(theirs, &size, min_size(size, sizeof size));
}

bool options_import(handle *h, void *ours, size_t our_size, const void *theirs)
{
    if (!theirs)
        return true;
    size_t size = *(const size_t *)theirs;
    if (size < sizeof size)
        return fail(&h->err, ERROR_USAGE, "the options were not filled by their init function");
    memcpy(ours, theirs, min_size(size, our_size));
    return true;
}
