/* What one thread needs to pull tiles: kernels, reusable scratch memory and a place for errors. */
#pragma once

#include "base/error.h"
#include "tensor/kernels.h"

enum { DEEPEST_RECIPE = 16 };

/* A rectangle of a tensor seen as a matrix: its last axis is the columns, the others the rows. */
typedef struct tile {
    size_t row, rows, column, columns;
} tile;

typedef struct tensor tensor;

typedef struct reusable {
    void *bytes;
    size_t size;
} reusable;

typedef struct workspace {
    const kernels *kernels;
    error *err;
    size_t depth;
    reusable levels[DEEPEST_RECIPE];
    /* Whether to hold on to the last borrowed tile of a checkpoint's weight, for the next recipe
     * that wants it. Every tensor that is read must then outlive the workspace. */
    bool holds;
    struct {
        const tensor *weight;
        tile part;
        reusable items;
    } held;
} workspace;

workspace workspace_start(error *err);
void workspace_free(workspace *work);

/* At least `size` bytes. What they held is lost. */
void *workspace_reserve(workspace *work, reusable *space, size_t size);

/* Scratch is a stack, since recipes nest. Release what was taken; NULL was not taken. */
void *workspace_take(workspace *work, size_t size);
void workspace_release(workspace *work);
