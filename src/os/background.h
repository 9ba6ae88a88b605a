/* Long work on a thread of its own, while the thread that started it stays the only one that talks
 * to the listener. */
#pragma once

#include "base/arena.h"
#include "base/progress.h"

typedef struct background background;

/* `relay` takes the work's counts, and cancels it when it is no longer wanted. */
typedef void background_work(void *context, const progress *relay);

/* NULL if no thread can be had. Freeing `memory` cancels the work and waits for it to stop. */
background *background_start(arena *memory, background_work *work, void *context);

/* Reports the work's counts until it ends. False if the listener cancels. */
bool background_wait(const background *b, const progress *listener, progress_step step,
                     const char *subject, uint64_t total, error *err);
