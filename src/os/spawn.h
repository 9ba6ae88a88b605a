/* Starting a thread. For this folder only. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* With the stack that Linux usually gives. macOS would give 512 KiB, and walking a nested graph
 * or loading one in ONNX Runtime can go deep. */
static inline bool spawn_thread(pthread_t *thread, void *(*run)(void *), void *argument)
{
    enum { STACK_SIZE = 8 << 20 };
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    bool started = pthread_create(thread, &attributes, run, argument) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}
