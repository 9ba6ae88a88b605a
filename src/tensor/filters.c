/* The filters of a convolution, laid out for a matrix product. */
#include "tensor/folds.h"
#include "tensor/recipes.h"

typedef struct filters {
    const tensor *by_channel; /* [filters, channels * taps], as stored */
    size_t channels, taps;
} filters;

static bool read_by_tap(const tensor *t, tile part, void *out, size_t stride, workspace *work)
{
    const filters *f = t->state;
    float *stored = workspace_take(work, t->columns * sizeof(float));
    if (!stored)
        return false;
    bool ok = true;
    for (size_t r = 0; ok && r < part.rows; r++) {
        tile filter = {part.row + r, 1, 0, t->columns};
        ok = tensor_read(f->by_channel, filter, stored, t->columns, work);
        float *row = (float *)out + r * stride;
        for (size_t c = 0; ok && c < part.columns; c++) {
            size_t column = part.column + c;
            row[c] = stored[column % f->channels * f->taps + column / f->channels];
        }
    }
    workspace_release(work);
    return ok;
}

const tensor *tensor_filters_by_tap(arena *memory, const tensor *t, error *err)
{
    if (!t)
        return NULL;
    const int64_t *dims = t->size.dims;
    extent size = EXTENT(dims[0], dims[1] * dims[2]);
    filters f = {tensor_reshape(memory, t, size, err), (size_t)dims[1], (size_t)dims[2]};
    if (!f.by_channel)
        return NULL;
    return tensor_new(memory, DTYPE_FLOAT32, size, read_by_tap, &f, sizeof f, err);
}
