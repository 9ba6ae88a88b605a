#include "tensor/workspace.h"

#include <stdlib.h>

#include "base/checked.h"

enum { CACHE_LINE = 64 };

workspace workspace_start(error *err)
{
    return (workspace){.kernels = kernels_best(), .err = err};
}

void workspace_free(workspace *work)
{
    for (size_t i = 0; i < DEEPEST_RECIPE; i++)
        free(work->levels[i].bytes);
    *work = workspace_start(work->err);
}

void *workspace_take(workspace *work, size_t size)
{
    if (work->depth == DEEPEST_RECIPE) {
        error_set(work->err, ERROR_INTERNAL, "tensor recipes are nested too deeply");
        return NULL;
    }
    size = round_up(max_size(size, 1), CACHE_LINE);
    if (size > work->levels[work->depth].size) {
        void *larger = aligned_alloc(CACHE_LINE, size);
        if (!larger)
            return no_memory(work->err);
        free(work->levels[work->depth].bytes);
        work->levels[work->depth].bytes = larger;
        work->levels[work->depth].size = size;
    }
    return work->levels[work->depth++].bytes;
}

void workspace_release(workspace *work)
{
    work->depth--;
}
