/* Tensors are immutable and lazy: a type, a shape, and a source that can produce any tile.
 * Making one reads nothing. Once made, any number of threads may read it. */
#pragma once

#include <stdint.h>

#include "os/file.h"
#include "tensor/dtype.h"
#include "tensor/workspace.h"

typedef struct extent {
    int rank;
    int64_t dims[MAX_RANK];
} extent;

#define EXTENT(...) ((extent){sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), {__VA_ARGS__}})

/* Fills `out`, whose rows start `stride` elements apart. The tile is not empty. */
typedef bool tile_reader(const tensor *t, tile part, void *out, size_t stride, workspace *work);

struct tensor {
    dtype type;
    extent size;
    size_t rows, columns;
    tile_reader *read;
    const void *state; /* the reader's own */
    /* Lets go of what reading has remembered, while no thread reads. May be NULL. */
    void (*forget)(const tensor *t);
    /* The checkpoint's weight that this is, or follows element by element; of a join, the first.
     * It only tells which tensors are best read together, and may be NULL. */
    const tensor *weight;
    const void *bytes; /* the elements, if they are in memory */
    bool by_product;   /* reading another tensor does much of the work for this one */
    bool by_columns;   /* the source is stored column by column, so tall tiles are cheap */
};

/* Every function that makes a tensor gives NULL, and sets the error, when it fails. */

/* For recipes. The state is copied. */
tensor *tensor_new(arena *memory, dtype type, extent size, tile_reader *read, const void *state,
                   size_t state_size, error *err);

/* The bytes are copied. */
const tensor *tensor_from_bytes(arena *memory, dtype type, extent size, const void *bytes,
                                error *err);

/* Elements stored row by row from `offset` on. The file must outlive the tensor. */
const tensor *tensor_from_file(arena *memory, dtype type, extent size, const file *source,
                               uint64_t offset, error *err);

/* False for negative dimensions, overflow, or a type without a fixed size. */
bool extent_bytes(extent size, dtype type, size_t *bytes);
bool extent_equal(extent a, extent b);

typedef struct extent_text {
    char text[MAX_RANK * 22 + 3];
} extent_text;

/* "[2, 768]" */
extent_text extent_print(extent size);

size_t tensor_count(const tensor *t);
size_t tensor_bytes(const tensor *t);

bool tensor_read(const tensor *t, tile part, void *out, size_t stride, workspace *work);

/* The tile with its rows end to end, without a copy if the workspace holds it and else in `spare`.
 * Good until the next read through this workspace. NULL on failure. */
const void *tensor_borrow(const tensor *t, tile part, void *spare, workspace *work);

/* All the elements, in `memory`. For small tensors. */
void *tensor_load(arena *memory, const tensor *t, error *err);

/* The size of tile, of at most `budget` bytes, in which to pull the whole of a tensor. */
tile tensor_tile_size(const tensor *t, size_t budget);
