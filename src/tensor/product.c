/* A matrix plus the product of two others. Each sum is taken in the same order whatever the tile
 * or the vector width, so the bytes are the same on every machine. */
#include <string.h>

#include "base/checked.h"
#include "tensor/recipes.h"

typedef struct product {
    const tensor *base, *left, *right;
    float scale;
} product;

/* As many sums as stay in registers. `right` is padded to a multiple of it. */
enum { LANES = 32 };

static void add_lanes(float *out, size_t count, const float *left, const float *right, size_t pitch,
                      const product *update)
{
    float sums[LANES] = {0};
    for (size_t k = 0; k < update->left->columns; k++) {
        for (size_t i = 0; i < LANES; i++)
            sums[i] += left[k] * right[k * pitch + i];
    }
    for (size_t i = 0; i < min_size(LANES, count); i++)
        out[i] += update->scale * sums[i];
}

static bool read_base(const tensor *base, tile part, float *out, size_t stride, workspace *work)
{
    if (base->rows > 1)
        return tensor_read(base, part, out, stride, work);
    bool ok = tensor_read(base, (tile){0, 1, part.column, part.columns}, out, stride, work);
    for (size_t r = 1; ok && r < part.rows; r++)
        memcpy(out + r * stride, out, part.columns * sizeof(float));
    return ok;
}

/* Adds the product for a few columns. `right` has room for them, `pitch` apart. */
static bool add_columns(const product *update, tile strip, const float *left, float *right,
                        size_t pitch, float *out, size_t stride, workspace *work)
{
    size_t rank = update->left->columns;
    if (strip.columns % LANES != 0)
        memset(right, 0, rank * pitch * sizeof(float));
    if (!tensor_read(update->right, (tile){0, rank, strip.column, strip.columns}, right, pitch,
                     work))
        return false;
    for (size_t from = 0; from < strip.columns; from += LANES) {
        for (size_t r = 0; r < strip.rows; r++)
            add_lanes(out + r * stride + from, strip.columns - from, left + r * rank, right + from,
                      pitch, update);
    }
    return true;
}

/* Only so much of `right` at a time as stays in the cache for all the rows. */
static bool read_updated(const tensor *t, tile part, void *out, size_t stride, workspace *work)
{
    const product *update = t->state;
    size_t rank = update->left->columns;
    size_t step = round_up(min_size(recipe_strip_rows(rank * sizeof(float)), part.columns), LANES);
    size_t pitch = step + LANES / 2; /* odd in cache lines, to spread them */
    float *right = workspace_take(work, rank * (pitch + part.rows) * sizeof(float));
    if (!right)
        return false;
    float *left = right + rank * pitch;
    bool ok = read_base(update->base, part, out, stride, work) &&
              tensor_read(update->left, (tile){part.row, part.rows, 0, rank}, left, rank, work);
    for (size_t done = 0; ok && done < part.columns; done += step) {
        tile strip = {part.row, part.rows, part.column + done, min_size(step, part.columns - done)};
        ok = add_columns(update, strip, left, right, pitch, (float *)out + done, stride, work);
    }
    workspace_release(work);
    return ok;
}

const tensor *tensor_add_product(arena *memory, const tensor *base, float scale, const tensor *left,
                                 const tensor *right, error *err)
{
    if (!base || !left || !right)
        return NULL;
    if (base->type != DTYPE_FLOAT32 || left->type != base->type || right->type != base->type ||
        (left->rows != base->rows && base->size.rank != 1) || left->columns != right->rows ||
        right->columns != base->columns) {
        error_set(err, ERROR_INTERNAL, "cannot add the product of %s and %s to %s",
                  extent_print(left->size).text, extent_print(right->size).text,
                  extent_print(base->size).text);
        return NULL;
    }
    product update = {base, left, right, scale};
    extent size =
        left->rows == base->rows ? base->size : EXTENT((int64_t)left->rows, (int64_t)base->columns);
    tensor *t = tensor_new(memory, DTYPE_FLOAT32, size, read_updated, &update, sizeof update, err);
    if (t)
        t->by_columns = base->by_columns;
    return t;
}
