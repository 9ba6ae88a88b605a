#include "tensor/workspace.h"

#include "os/pages.h"

workspace workspace_start(error *err)
{
    return (workspace){.kernels = kernels_best(), .err = err};
}

void workspace_free(workspace *work)
{
    for (size_t i = 0; i < DEEPEST_RECIPE; i++)
        pages_free(work->levels[i].bytes, work->levels[i].size);
    pages_free(work->held.items.bytes, work->held.items.size);
    *work = workspace_start(work->err);
}

void *workspace_reserve(workspace *work, reusable *space, size_t size)
{
    if (space->bytes && size <= space->size)
        return space->bytes;
    pages_free(space->bytes, space->size);
    space->size = size;
    space->bytes = pages_alloc(&space->size);
    return space->bytes ? space->bytes : no_memory(work->err);
}

void *workspace_take(workspace *work, size_t size)
{
    if (work->depth == DEEPEST_RECIPE) {
        error_set(work->err, ERROR_INTERNAL, "tensor recipes are nested too deeply");
        return NULL;
    }
    void *bytes = workspace_reserve(work, &work->levels[work->depth], size);
    work->depth += bytes != NULL;
    return bytes;
}

void workspace_release(workspace *work)
{
    work->depth--;
}
