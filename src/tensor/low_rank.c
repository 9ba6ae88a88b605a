/* A matrix plus a product of two thin ones. Each sum is taken in the same order whatever the tile
 * or the vector width, so the bytes are the same on every machine. */
#include "base/checked.h"
#include "tensor/recipes.h"

typedef struct low_rank {
    const tensor *base, *left, *right;
    float scale;
} low_rank;

/* As many sums as stay in registers. `right` is padded to a multiple of it. */
enum { LANES = 32 };

static void add_row(float *out, size_t count, const float *left, const float *right, size_t pitch,
                    const low_rank *update)
{
    size_t rank = update->left->columns;
    for (size_t from = 0; from < count; from += LANES) {
        float sums[LANES] = {0};
        for (size_t k = 0; k < rank; k++) {
            const float *items = right + k * pitch + from;
            for (size_t i = 0; i < LANES; i++)
                sums[i] += left[k] * items[i];
        }
        for (size_t i = 0; i < min_size(LANES, count - from); i++)
            out[from + i] += update->scale * sums[i];
    }
}

static bool read_updated(const tensor *t, tile part, void *out, size_t stride, workspace *work)
{
    const low_rank *update = t->state;
    size_t rank = update->left->columns;
    size_t pitch = round_up(part.columns, LANES);
    float *right = workspace_take(work, rank * (pitch + part.rows) * sizeof(float));
    if (!right)
        return false;
    float *left = right + rank * pitch;
    for (size_t k = 0; k < rank; k++) {
        for (size_t i = part.columns; i < pitch; i++)
            right[k * pitch + i] = 0;
    }
    bool ok =
        tensor_read(update->base, part, out, stride, work) &&
        tensor_read(update->left, (tile){part.row, part.rows, 0, rank}, left, rank, work) &&
        tensor_read(update->right, (tile){0, rank, part.column, part.columns}, right, pitch, work);
    for (size_t r = 0; ok && r < part.rows; r++)
        add_row((float *)out + r * stride, part.columns, left + r * rank, right, pitch, update);
    workspace_release(work);
    return ok;
}

const tensor *tensor_add_product(arena *memory, const tensor *base, float scale, const tensor *left,
                                 const tensor *right, error *err)
{
    if (!base || !left || !right)
        return NULL;
    if (base->type != DTYPE_FLOAT32 || left->type != base->type || right->type != base->type ||
        left->rows != base->rows || left->columns != right->rows ||
        right->columns != base->columns) {
        error_set(err, ERROR_INTERNAL, "cannot add the product of %s and %s to %s",
                  extent_print(left->size).text, extent_print(right->size).text,
                  extent_print(base->size).text);
        return NULL;
    }
    low_rank update = {base, left, right, scale};
    tensor *t =
        tensor_new(memory, DTYPE_FLOAT32, base->size, read_updated, &update, sizeof update, err);
    if (t)
        t->by_columns = base->by_columns;
    return t;
}
