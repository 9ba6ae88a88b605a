#include "os/locale.h"

#include <locale.h>
#include <pthread.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

/* Kept for good. If it could not be made, uselocale changes nothing. */
static locale_t plain;

static void make_plain(void)
{
    plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

thread_locale locale_use_plain(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_plain);
    return (thread_locale){uselocale(plain)};
}

void locale_restore(thread_locale earlier)
{
    uselocale(earlier.system);
}
