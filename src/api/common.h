/* For this folder only: what crossing the public header takes. */
#pragma once

#include "base/progress.h"
#include "onnxpress.h"
#include "os/locale.h"
#include "tokenizer/tokenizer.h"

/* Every handle is a struct that starts with one of these, and lives in its own arena. */
typedef struct handle {
    arena memory;
    error err;
    oxp_progress_callback callback;
    void *user;
    progress listener;
    bool cancelled; /* the callback said so once, and is not asked again */
    thread_locale callers_locale;
    size_t memory_failures; /* before the call */
} handle;

/* Begins a public call, which handle_status or handle_finish must end: between them the thread is
 * in the "C" locale. Zeroed. NULL, with `failure` filled, when memory runs out. */
void *handle_new(size_t size, oxp_error *failure);
void handle_free(void *object);

/* Passes progress on to a public callback, for as long as the handle lives. Until the call ends, it
 * is also the one that progress_check asks. */
progress handle_listener(handle *h, oxp_progress_callback callback, void *user);

/* Gives the handle's error to the caller. */
oxp_status handle_status(handle *h, oxp_error *failure);

/* The same, and then the handle itself, or NULL after freeing it if it holds an error. */
void *handle_finish(void *object, oxp_status *status, oxp_error *failure);

/* A copy that lives as long as the handle. NULL stays NULL. */
const char *handle_keep(handle *h, const char *text);

/* A usage error unless `argument` is there. */
bool handle_require(handle *h, const void *argument, const char *name);

/* Writes a caller's struct of `size` bytes from ours. Fields that we lack become zero. */
void options_export(void *theirs, size_t size, const void *ours, size_t our_size);

/* Overlays the fields that the caller's struct has, if there is one, on our defaults. */
bool options_import(handle *h, void *ours, size_t our_size, const void *theirs);

static inline text_span span_of_text(oxp_text text)
{
    return (text_span){text.bytes, text.bytes ? text.length : 0};
}
