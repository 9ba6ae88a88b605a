/* Elapsed time. */
#pragma once

#include <time.h>

/* Seconds from an arbitrary start; never runs backwards. */
static inline double clock_seconds(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
