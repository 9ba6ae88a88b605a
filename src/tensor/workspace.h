/* What one thread needs to pull tiles: kernels, reusable scratch memory and a place for errors. */
#pragma once

#include "base/error.h"
#include "tensor/kernels.h"

enum { DEEPEST_RECIPE = 16 };

typedef struct workspace {
    const kernels *kernels;
    error *err;
    size_t depth;
    struct {
        void *bytes;
        size_t size;
    } levels[DEEPEST_RECIPE];
} workspace;

workspace workspace_start(error *err);
void workspace_free(workspace *work);

/* Scratch is a stack, since recipes nest. Release what was taken; NULL was not taken. */
void *workspace_take(workspace *work, size_t size);
void workspace_release(workspace *work);
