#include "archive/expansion.h"

#include "base/checked.h"

enum { FREE_MIB = 256, MOST_REUSES = 64 };

bool expansion_add(expansion *e, uint64_t bytes, const char *path, error *err)
{
    uint64_t free_bytes = (uint64_t)FREE_MIB << 20;
    if (checked_add(e->used, bytes, &e->used) &&
        (e->used <= free_bytes || (e->used - free_bytes) / MOST_REUSES <= e->stored))
        return true;
    return fail(err, ERROR_UNSUPPORTED,
                "%s uses its bytes so often that it expands past the limit of %d times its size "
                "plus %d MiB",
                path, MOST_REUSES, FREE_MIB);
}
