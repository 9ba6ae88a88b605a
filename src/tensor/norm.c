/* A layer norm over the rows of a constant matrix. */
#include <math.h>

#include "tensor/recipes.h"

typedef struct norm {
    const tensor *x, *gain, *bias;
    float epsilon;
} norm;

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
    const norm *n = t->state;
    float *gain = workspace_take(work, (2 * part.columns + part.rows * t->columns) * sizeof(float));
    if (!gain)
        return false;
    float *bias = gain + part.columns;
    float *rows = bias + part.columns;
    tile vector = {0, 1, part.column, part.columns};
    bool ok = tensor_read(n->gain, vector, gain, part.columns, work) &&
              tensor_read(n->bias, vector, bias, part.columns, work) &&
              tensor_read(n->x, (tile){part.row, part.rows, 0, t->columns}, rows, t->columns, work);
    for (size_t r = 0; ok && r < part.rows; r++) {
        float *row = rows + r * t->columns;
        standardize(row, t->columns, n->epsilon);
        for (size_t c = 0; c < part.columns; c++)
            ((float *)out)[r * stride + c] = row[part.column + c] * gain[c] + bias[c];
    }
    workspace_release(work);
    return ok;
}

const tensor *tensor_layer_norm(arena *memory, const tensor *x, const tensor *gain,
                                const tensor *bias, float epsilon, error *err)
{
    if (!x || !gain || !bias)
        return NULL;
    norm n = {x, gain, bias, epsilon};
    return tensor_new(memory, DTYPE_FLOAT32, x->size, read_normed, &n, sizeof n, err);
}
