/* Recipes that only move elements: transposing and joining. */
#include <string.h>

#include "base/checked.h"
#include "tensor/recipes.h"

typedef struct transposed {
    const tensor *matrix;
} transposed;

typedef struct joined {
    const tensor *const *parts;
    size_t count;
    join_direction direction;
} joined;

static void transpose_items(const kernels *k, size_t item, const char *from, char *to,
                            size_t to_stride, size_t rows, size_t columns)
{
    if (item == 1 || item == 4) {
        (item == 1 ? k->transpose_8 : k->transpose_32)(from, columns, to, to_stride, rows, columns);
        return;
    }
    for (size_t r = 0; r < rows; r++) {
        for (size_t c = 0; c < columns; c++)
            memcpy(to + (c * to_stride + r) * item, from + (r * columns + c) * item, item);
    }
}

static bool read_transposed(const tensor *t, tile part, void *out, size_t stride, workspace *work)
{
    enum { STRIP_ROWS = 64 }; /* whole cache lines of output, even for one-byte elements */
    const tensor *matrix = ((const transposed *)t->state)->matrix;
    size_t item = dtype_size(t->type);
    void *spare = workspace_take(work, min_size(STRIP_ROWS, part.columns) * part.rows * item);
    if (!spare)
        return false;
    bool ok = true;
    for (size_t done = 0; ok && done < part.columns; done += STRIP_ROWS) {
        tile strip = {part.column + done, min_size(STRIP_ROWS, part.columns - done), part.row,
                      part.rows};
        const void *rows = tensor_borrow(matrix, strip, spare, work);
        ok = rows != NULL;
        if (ok)
            transpose_items(work->kernels, item, rows, (char *)out + done * item, stride,
                            strip.rows, strip.columns);
    }
    workspace_release(work);
    return ok;
}

static bool read_joined(const tensor *t, tile part, void *out, size_t stride, workspace *work)
{
    const joined *join = t->state;
    bool down = join->direction == JOIN_ROWS;
    size_t wanted_from = down ? part.row : part.column;
    size_t wanted_to = wanted_from + (down ? part.rows : part.columns);
    size_t step_bytes = (down ? stride : 1) * dtype_size(t->type);
    size_t start = 0;
    for (size_t i = 0; i < join->count; i++) {
        size_t end = start + (down ? join->parts[i]->rows : join->parts[i]->columns);
        size_t from = max_size(start, wanted_from);
        size_t to = min_size(end, wanted_to);
        if (from < to) {
            tile piece = down ? (tile){from - start, to - from, part.column, part.columns}
                              : (tile){part.row, part.rows, from - start, to - from};
            char *place = (char *)out + (from - wanted_from) * step_bytes;
            if (!tensor_read(join->parts[i], piece, place, stride, work))
                return false;
        }
        start = end;
    }
    return true;
}

static const tensor *misfit(error *err, const char *action, const tensor *t)
{
    error_set(err, ERROR_INTERNAL, "cannot %s a %s tensor of shape %s", action, dtype_name(t->type),
              extent_print(t->size).text);
    return NULL;
}

const tensor *tensor_join(arena *memory, const tensor *const *parts, size_t count,
                          join_direction direction, error *err)
{
    for (size_t i = 0; i < count; i++) {
        if (!parts[i])
            return NULL;
    }
    extent size = parts[0]->size;
    int axis = size.rank - (direction == JOIN_ROWS ? 2 : 1);
    if (axis < 0 || size.rank > 2)
        return misfit(err, "join", parts[0]);
    for (size_t i = 1; i < count; i++) {
        extent other = parts[i]->size;
        other.dims[axis] = size.dims[axis];
        if (parts[i]->type != parts[0]->type || !extent_equal(other, size))
            return misfit(err, "join", parts[i]);
        size.dims[axis] += parts[i]->size.dims[axis];
    }
    joined join = {arena_copy(memory, parts, count * sizeof(const tensor *)), count, direction};
    if (!join.parts)
        return no_memory(err);
    tensor *t = tensor_new(memory, parts[0]->type, size, read_joined, &join, sizeof join, err);
    if (!t)
        return NULL;
    t->by_columns = parts[0]->by_columns;
    t->weight = parts[0]->weight;
    return t;
}

static const tensor *transpose_parts(arena *memory, const joined *join, error *err)
{
    const tensor **parts = arena_new(memory, const tensor *, join->count);
    if (!parts)
        return no_memory(err);
    for (size_t i = 0; i < join->count; i++)
        parts[i] = tensor_transpose(memory, join->parts[i], err);
    return tensor_join(memory, parts, join->count,
                       join->direction == JOIN_ROWS ? JOIN_COLUMNS : JOIN_ROWS, err);
}

const tensor *tensor_transposed_from(const tensor *t)
{
    return t->read == read_transposed ? ((const transposed *)t->state)->matrix : NULL;
}

const tensor *tensor_transpose(arena *memory, const tensor *matrix, error *err)
{
    if (!matrix)
        return NULL;
    if (matrix->size.rank != 2)
        return misfit(err, "transpose", matrix);

    /* Transposes cancel, also through a join, so a weight is quantised as it lies in its file. */
    if (tensor_transposed_from(matrix))
        return tensor_transposed_from(matrix);
    if (matrix->read == read_joined)
        return transpose_parts(memory, matrix->state, err);

    transposed state = {matrix};
    tensor *t = tensor_new(memory, matrix->type, EXTENT(matrix->size.dims[1], matrix->size.dims[0]),
                           read_transposed, &state, sizeof state, err);
    if (!t)
        return NULL;
    t->by_columns = !matrix->by_columns;
    t->weight = matrix->weight;
    return t;
}
