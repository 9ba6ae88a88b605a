#include "tensor/quantize.h"

#include <float.h>
#include <math.h>
#include <stdatomic.h>

#include "base/checked.h"
#include "tensor/recipes.h"

/* Shared by the codes and the scales, so that whichever is read second finds the scales known.
 * Threads that race to fill one in store the same number. */
typedef struct row_scales {
    const tensor *matrix;
    bool pair_rule;
    _Atomic float *scales; /* 0 until known */
} row_scales;

static float known_scale(const row_scales *shared, size_t row)
{
    return atomic_load_explicit(&shared->scales[row], memory_order_relaxed);
}

static bool all_known(const row_scales *shared, size_t row, size_t rows)
{
    for (size_t r = row; r < row + rows; r++) {
        if (known_scale(shared, r) == 0)
            return false;
    }
    return true;
}

static void learn_scale(const row_scales *shared, size_t row, const float *items, const kernels *k)
{
    size_t count = shared->matrix->columns;
    float peak = shared->pair_rule ? k->pair_peak(items, count) : k->peak(items, count);
    /* The floor keeps the reciprocal finite, and the scale of an empty row apart from "unknown". */
    float scale = fmaxf(fminf(peak, FLT_MAX) / 127, 1e-20F);
    atomic_store_explicit(&shared->scales[row], scale, memory_order_relaxed);
}

/* Quantises a few rows, or with `out` NULL only learns their scales. */
static bool quantize_strip(const row_scales *shared, tile strip, int8_t *out, size_t stride,
                           workspace *work)
{
    bool known = all_known(shared, strip.row, strip.rows);
    if (known && !out)
        return true;
    tile needed = known ? strip : (tile){strip.row, strip.rows, 0, shared->matrix->columns};
    float *floats = workspace_take(work, needed.rows * needed.columns * sizeof(float));
    if (!floats)
        return false;
    bool ok = tensor_read(shared->matrix, needed, floats, needed.columns, work);
    for (size_t r = 0; ok && r < strip.rows; r++) {
        const float *row = floats + r * needed.columns;
        if (!known)
            learn_scale(shared, strip.row + r, row, work->kernels);
        if (out)
            work->kernels->quantize(row + (strip.column - needed.column), out + r * stride,
                                    strip.columns, 1 / known_scale(shared, strip.row + r));
    }
    workspace_release(work);
    return ok;
}

static bool read_codes(const tensor *t, tile part, void *out, size_t stride, workspace *work)
{
    const row_scales *shared = t->state;
    size_t step = recipe_strip_rows(shared->matrix->columns * sizeof(float));
    if (shared->matrix->by_columns) /* each column of a strip is then a read of its own */
        step = max_size(step, 64);
    for (size_t done = 0; done < part.rows; done += step) {
        tile strip = {part.row + done, min_size(step, part.rows - done), part.column, part.columns};
        if (!quantize_strip(shared, strip, out ? (int8_t *)out + done * stride : NULL, stride,
                            work))
            return false;
    }
    return true;
}

static bool read_scales(const tensor *t, tile part, void *out, size_t stride, workspace *work)
{
    (void)stride;
    if (!read_codes(t, (tile){.row = part.column, .rows = part.columns}, NULL, 0, work))
        return false;
    for (size_t i = 0; i < part.columns; i++)
        ((float *)out)[i] = known_scale(t->state, part.column + i);
    return true;
}

static quantized quantize_rows(arena *memory, const tensor *matrix, bool pair_rule, error *err)
{
    if (!matrix)
        return (quantized){0};
    row_scales shared = {matrix, pair_rule, arena_new(memory, _Atomic float, matrix->rows)};
    if (!shared.scales)
        return (quantized){.codes = no_memory(err)};
    tensor *codes =
        tensor_new(memory, DTYPE_INT8, matrix->size, read_codes, &shared, sizeof shared, err);
    const tensor *scales = tensor_new(memory, DTYPE_FLOAT32, EXTENT((int64_t)matrix->rows),
                                      read_scales, &shared, sizeof shared, err);
    if (!codes || !scales)
        return (quantized){0};
    codes->by_columns = matrix->by_columns;
    return (quantized){codes, scales};
}

quantized quantize_table(arena *memory, const tensor *table, error *err)
{
    return quantize_rows(memory, table, false, err);
}

quantized quantize_tied_table(arena *memory, const tensor *table, error *err)
{
    return quantize_rows(memory, table, true, err);
}

quantized quantize_weights(arena *memory, const tensor *weights, error *err)
{
    quantized result = quantize_rows(memory, tensor_transpose(memory, weights, err), true, err);
    result.codes = tensor_transpose(memory, result.codes, err);
    return result.codes ? result : (quantized){0};
}
