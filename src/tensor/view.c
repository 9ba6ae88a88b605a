/* Tensors whose elements lie in a file at any strides: transposed, sliced or expanded. */
#include <string.h>

#include "base/checked.h"
#include "tensor/recipes.h"

enum { WINDOW_BYTES = 64 * 1024 };

typedef struct view {
    const file *source;
    uint64_t offset;
    extent steps;
} view;

/* Elements `step` apart in the file, which go `out_step` apart. Steps count elements. */
typedef struct line {
    uint64_t first, step;
    size_t count, out_step;
} line;

static bool read_line(const tensor *t, line l, char *out, char *window, error *err)
{
    const view *v = t->state;
    size_t item = dtype_size(t->type);
    if (l.step == 1 && l.out_step == 1)
        return file_read(v->source, v->offset + l.first * item, out, l.count * item, err);
    size_t at_once = l.step == 0 ? l.count : (WINDOW_BYTES / item - 1) / l.step + 1;
    for (size_t done = 0; done < l.count; done += at_once) {
        size_t count = min_size(at_once, l.count - done);
        if (!file_read(v->source, v->offset + (l.first + done * l.step) * item, window,
                       ((count - 1) * l.step + 1) * item, err))
            return false;
        char *to = out + done * l.out_step * item;
        for (size_t i = 0; i < count; i++) {
            if (item == sizeof(float)) /* a constant size spares a call for each element */
                memcpy(to + i * l.out_step * item, window + i * l.step * item, sizeof(float));
            else
                memcpy(to + i * l.out_step * item, window + i * l.step * item, item);
        }
    }
    return true;
}

static uint64_t position(const tensor *t, size_t row, size_t column)
{
    const int64_t *steps = ((const view *)t->state)->steps.dims;
    uint64_t at = column * (uint64_t)steps[t->size.rank - 1];
    for (int axis = t->size.rank - 2; axis >= 0; axis--) {
        at += row % (size_t)t->size.dims[axis] * (uint64_t)steps[axis];
        row /= (size_t)t->size.dims[axis];
    }
    return at;
}

static bool read_view(const tensor *t, tile part, void *out, size_t stride, workspace *work)
{
    const int64_t *steps = ((const view *)t->state)->steps.dims;
    char *window = workspace_take(work, WINDOW_BYTES);
    if (!window)
        return false;
    size_t item = dtype_size(t->type);
    bool ok = true;
    if (t->by_columns) {
        for (size_t c = 0; ok && c < part.columns; c++) {
            line down = {position(t, part.row, part.column + c), (uint64_t)steps[0], part.rows,
                         stride};
            ok = read_line(t, down, (char *)out + c * item, window, work->err);
        }
    } else {
        for (size_t r = 0; ok && r < part.rows; r++) {
            line across = {position(t, part.row + r, part.column),
                           (uint64_t)steps[t->size.rank - 1], part.columns, 1};
            ok = read_line(t, across, (char *)out + r * stride * item, window, work->err);
        }
    }
    workspace_release(work);
    return ok;
}

static bool is_row_by_row(extent size, extent steps)
{
    uint64_t expected = 1;
    for (int axis = size.rank - 1; axis >= 0; axis--) {
        if (size.dims[axis] != 1 && (uint64_t)steps.dims[axis] != expected)
            return false;
        expected *= (uint64_t)size.dims[axis];
    }
    return true;
}

const tensor *tensor_from_view(arena *memory, dtype type, extent size, extent steps,
                               const file *source, uint64_t offset, error *err)
{
    if (is_row_by_row(size, steps))
        return tensor_from_file(memory, type, size, source, offset, err);
    /* Checkpoints that began in TensorFlow hold every matrix so. */
    if (size.rank == 2 && steps.dims[0] == 1 && steps.dims[1] == size.dims[0]) {
        extent stored = EXTENT(size.dims[1], size.dims[0]);
        return tensor_transpose(memory, tensor_from_file(memory, type, stored, source, offset, err),
                                err);
    }
    view v = {source, offset, steps};
    tensor *t = tensor_new(memory, type, size, read_view, &v, sizeof v, err);
    if (t)
        t->by_columns = size.rank == 2 && steps.dims[0] > 0 && steps.dims[0] < steps.dims[1];
    return t;
}
