#include "tensor/dense.h"

#include <math.h>
#include <string.h>

#include "base/checked.h"

typedef struct layer {
    const tensor *x, *weights, *bias;
    float epsilon;
} layer;

/* A tile of a float32 tensor in scratch, which `taken` counts even if reading fails. */
static float *take_tile(const tensor *t, tile part, workspace *work, size_t *taken)
{
    float *items = workspace_take(work, part.rows * part.columns * sizeof(float));
    *taken += items != NULL;
    return items && tensor_read(t, part, items, part.columns, work) ? items : NULL;
}

static void release(workspace *work, size_t taken)
{
    while (taken-- > 0)
        workspace_release(work);
}

enum { STRIP = 32 };

/* One row times a strip of weights. Its sums stay in registers, and compilers vectorise across
 * them. */
static void multiply_strip(const float *row, size_t inner, const float *strip, float *sums)
{
    float local[STRIP] = {0};
    for (size_t k = 0; k < inner; k++) {
        for (size_t c = 0; c < STRIP; c++)
            local[c] += row[k] * strip[k * STRIP + c];
    }
    memcpy(sums, local, sizeof local);
}

static bool read_linear(const tensor *t, tile part, void *out, size_t stride, workspace *work)
{
    const layer *l = t->state;
    size_t inner = l->x->columns;
    size_t taken = 0;
    const float *rows = take_tile(l->x, (tile){part.row, part.rows, 0, inner}, work, &taken);
    const float *bias = take_tile(l->bias, (tile){0, 1, part.column, part.columns}, work, &taken);
    float *strip = workspace_take(work, inner * STRIP * sizeof(float));
    taken += strip != NULL;
    bool ok = rows && bias && strip;
    for (size_t done = 0; ok && done < part.columns; done += STRIP) {
        size_t width = min_size(STRIP, part.columns - done);
        if (width < STRIP)
            memset(strip, 0, inner * STRIP * sizeof(float));
        ok = tensor_read(l->weights, (tile){0, inner, part.column + done, width}, strip, STRIP,
                         work);
        for (size_t r = 0; ok && r < part.rows; r++) {
            float sums[STRIP];
            multiply_strip(rows + r * inner, inner, strip, sums);
            for (size_t c = 0; c < width; c++)
                ((float *)out)[r * stride + done + c] = sums[c] + bias[done + c];
        }
    }
    release(work, taken);
    return ok;
}

static void standardize(float *row, size_t count, float epsilon)
{
    double mean = 0;
    for (size_t i = 0; i < count; i++)
        mean += row[i];
    mean /= (double)count;
    double variance = 0;
    for (size_t i = 0; i < count; i++)
        variance += (row[i] - mean) * (row[i] - mean);
    double factor = 1 / sqrt(variance / (double)count + epsilon);
    for (size_t i = 0; i < count; i++)
        row[i] = (float)((row[i] - mean) * factor);
}

static bool read_normed(const tensor *t, tile part, void *out, size_t stride, workspace *work)
{
    const layer *l = t->state;
    tile vector = {0, 1, part.column, part.columns};
    size_t taken = 0;
    float *rows = take_tile(l->x, (tile){part.row, part.rows, 0, t->columns}, work, &taken);
    const float *gain = take_tile(l->weights, vector, work, &taken);
    const float *bias = take_tile(l->bias, vector, work, &taken);
    bool ok = rows && gain && bias;
    for (size_t r = 0; ok && r < part.rows; r++) {
        float *row = rows + r * t->columns;
        standardize(row, t->columns, l->epsilon);
        for (size_t c = 0; c < part.columns; c++)
            ((float *)out)[r * stride + c] = row[part.column + c] * gain[c] + bias[c];
    }
    release(work, taken);
    return ok;
}

const tensor *tensor_linear(arena *memory, const tensor *x, const tensor *weights,
                            const tensor *bias, error *err)
{
    if (!x || !weights || !bias)
        return NULL;
    layer l = {x, weights, bias};
    return tensor_new(memory, DTYPE_FLOAT32, EXTENT((int64_t)x->rows, (int64_t)weights->columns),
                      read_linear, &l, sizeof l, err);
}

const tensor *tensor_layer_norm(arena *memory, const tensor *x, const tensor *gain,
                                const tensor *bias, float epsilon, error *err)
{
    if (!x || !gain || !bias)
        return NULL;
    layer l = {x, gain, bias, epsilon};
    return tensor_new(memory, DTYPE_FLOAT32, x->size, read_normed, &l, sizeof l, err);
}
