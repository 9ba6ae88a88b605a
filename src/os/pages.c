#include "os/pages.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/checked.h"

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

/* Large blocks bypass malloc, which would keep them resident after they are freed. */
static bool is_mapped(size_t size)
{
#ifdef OXP_SANITIZED /* which sees only the overruns of what malloc gave */
    (void)size;
    return false;
#else
    return size >= HUGE_PAGE;
#endif
}

void *pages_alloc(size_t *size)
{
    *size = round_up(max_size(*size, 1), CACHE_LINE);
    if (!is_mapped(*size))
        return aligned_alloc(CACHE_LINE, *size);
    size_t needed = *size;
    *size = round_up(needed, HUGE_PAGE);
    void *bytes = mmap(NULL, *size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (bytes == MAP_FAILED)
        return NULL;
#ifdef MADV_HUGEPAGE
    /* Spares thousands of page faults. Touching any of a huge page makes all of it resident, so
     * the last one is left out unless it is needed whole. */
    madvise(bytes, needed - needed % HUGE_PAGE, MADV_HUGEPAGE);
#endif
    return bytes;
}

void pages_free(void *bytes, size_t size)
{
    if (bytes && is_mapped(size))
        munmap(bytes, size);
    else
        free(bytes);
}

void pages_discard(void *bytes, size_t size)
{
#ifdef __APPLE__
    const int advice = MADV_FREE; /* there, MADV_DONTNEED keeps the contents */
#else
    const int advice = MADV_DONTNEED;
#endif
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t skipped = (page - (uintptr_t)bytes % page) % page;
    if (size > skipped + page)
        madvise((char *)bytes + skipped, (size - skipped) / page * page, advice);
}
