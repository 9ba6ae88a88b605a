/* The library works in the "C" locale, whatever its host has set. Elsewhere printf may write 0,5,
 * strtod may stop at a point, and "I" need not be the capital of "i". Each public call and each of
 * the library's threads switches as it starts; no other thread is affected. */
#pragma once

typedef struct thread_locale {
    void *system;
} thread_locale;

/* Gives what the calling thread had before. */
thread_locale locale_use_plain(void);
void locale_restore(thread_locale earlier);
