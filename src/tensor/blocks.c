/* Four-bit codes in blocks. */
#include <math.h>
#include <stdatomic.h>
#include <string.h>

#include "base/checked.h"
#include "os/pages.h"
#include "tensor/quantize.h"
#include "tensor/recipes.h"

enum { LANES = 8, HIGHEST_CODE = 15, MIDDLE_CODE = 8 };

typedef struct fit {
    float scale; /* may be negative, which gives the longer side of the range to either sign */
    int zero;
} fit;

/* Shared by the three results, so that each block is searched once. A fit is kept in one word, its
 * zero point in the scale's lowest four bits, which makes it atomic. Racing threads store the same.
 */
typedef struct blocks {
    const tensor *matrix;
    size_t size, per_row;
    bool zero_points;
    const float *weights;   /* of each column's error, to the end of the last block */
    _Atomic uint32_t *fits; /* 0 until known */
    const channel_hint *hints;
} blocks;

static uint32_t fit_pack(fit f)
{
    uint32_t bits = 0;
    memcpy(&bits, &f.scale, sizeof bits);
    return (bits & ~0xFU) | (uint32_t)f.zero;
}

static fit fit_of(const blocks *b, size_t block)
{
    uint32_t bits = atomic_load_explicit(&b->fits[block], memory_order_relaxed);
    fit f = {.zero = (int)(bits & 0xFU)};
    bits &= ~0xFU;
    memcpy(&f.scale, &bits, sizeof bits);
    return f;
}

static float clamped_code(float steps, float low, float high)
{
    steps = steps > low ? steps : low;
    return round_small(steps < high ? steps : high);
}

/* Rounds with `f`, then moves its scale to the least-squares one for those codes. Gives how much of
 * the block's energy that explains. `x` is within +-1. Sums go by lanes, the same on every machine.
 */
static float refine(const float *x, const float *weights, size_t count, fit *f)
{
    float factor = 1 / f->scale;
    float low = (float)-f->zero;
    float high = (float)(HIGHEST_CODE - f->zero);
    float products[LANES] = {0};
    float squares[LANES] = {0};
    for (size_t i = 0; i + LANES <= count; i += LANES) {
        for (size_t lane = 0; lane < LANES; lane++) {
            float code = clamped_code(x[i + lane] * factor, low, high);
            products[lane] += code * weights[i + lane] * x[i + lane];
            squares[lane] += code * weights[i + lane] * code;
        }
    }
    float product = 0;
    float square = 0;
    for (size_t lane = 0; lane < LANES; lane++) {
        product += products[lane];
        square += squares[lane];
    }
    if (square == 0)
        return 0;
    f->scale = product / square;
    return product * f->scale;
}

static fit search(const float *items, const float *weights, size_t count, bool zero_points)
{
    float lowest = 0;
    float highest = 0;
    for (size_t i = 0; i < count; i++) {
        lowest = items[i] < lowest ? items[i] : lowest;
        highest = items[i] > highest ? items[i] : highest;
    }
    float peak = highest > -lowest ? highest : -lowest;
    if (peak < 1e-20F)
        return (fit){1e-20F, MIDDLE_CODE};
    float x[LARGEST_BLOCK];
    for (size_t i = 0; i < count; i++)
        x[i] = items[i] * (1 / peak);

    /* Start from the step that just reaches the ends, and try a little coarser and finer. */
    fit whole = {(highest > -lowest ? -1.0F : 1.0F) / MIDDLE_CODE, MIDDLE_CODE};
    if (zero_points) {
        whole.scale = (highest / peak - lowest / peak) / HIGHEST_CODE;
        whole.zero = (int)round_small(-lowest / peak / whole.scale);
    }
    fit best = whole;
    float best_energy = 0;
    for (int step = -4; step <= 4; step++) {
        fit tried = {whole.scale * (1 + 0.035F * (float)step), whole.zero};
        float energy = refine(x, weights, count, &tried);
        if (energy > best_energy) {
            best = tried;
            best_energy = energy;
        }
    }
    return (fit){best.scale * peak, best.zero};
}

static void pack_block(const float *items, size_t count, fit f, uint8_t *packed)
{
    float factor = 1 / f.scale;
    uint8_t codes[LARGEST_BLOCK];
    for (size_t i = 0; i < count; i++)
        codes[i] = (uint8_t)clamped_code(items[i] * factor + (float)f.zero, 0, HIGHEST_CODE);
    for (size_t i = 0; i + 1 < count; i += 2)
        packed[i / 2] = (uint8_t)(codes[i] | codes[i + 1] << 4);
}

/* Where a tile of codes goes. Its rows are blocks. */
typedef struct destination {
    tile part;
    uint8_t *out;
    size_t stride;
} destination;

static void fit_block(const blocks *b, size_t block, const float *items)
{
    const float *weights = b->weights + block % b->per_row * b->size;
    if (atomic_load_explicit(&b->fits[block], memory_order_relaxed) == 0)
        atomic_store_explicit(&b->fits[block],
                              fit_pack(search(items, weights, b->size, b->zero_points)),
                              memory_order_relaxed);
}

static void write_block(const blocks *b, size_t block, const float *items, const destination *to)
{
    if (block < to->part.row || block >= to->part.row + to->part.rows)
        return;
    uint8_t packed[LARGEST_BLOCK / 2];
    pack_block(items, b->size, fit_of(b, block), packed);
    memcpy(to->out + (block - to->part.row) * to->stride, packed + to->part.column,
           to->part.columns);
}

/* Rows go side by side, one in each lane, since each column waits for the one before. */
typedef struct carrying {
    float errors[HINTED_DIRECTIONS][LANES];
    float scales[LANES], zeros[LANES];
} carrying;

static void round_column(carrying *restrict c, const channel_hint *restrict hint,
                         float *restrict items)
{
    float wanted[LANES];
    float moved[LANES];
    memcpy(wanted, items, sizeof wanted);
    for (size_t d = 0; d < HINTED_DIRECTIONS; d++) {
        for (size_t lane = 0; lane < LANES; lane++)
            wanted[lane] -= hint->gains[d] * c->errors[d][lane];
    }
    for (size_t lane = 0; lane < LANES; lane++) {
        float code = clamped_code(wanted[lane] / c->scales[lane] + c->zeros[lane], 0, HIGHEST_CODE);
        float rounded = (code - c->zeros[lane]) * c->scales[lane];
        moved[lane] = rounded - items[lane];
        items[lane] = rounded;
    }
    for (size_t d = 0; d < HINTED_DIRECTIONS; d++) {
        for (size_t lane = 0; lane < LANES; lane++)
            c->errors[d][lane] += hint->directions[d] * moved[lane];
    }
}

/* Rounds up to LANES fitted rows in place, each weight making up for those before it. */
static void round_with_hints(const blocks *b, size_t row, size_t rows, float *floats)
{
    size_t pitch = b->per_row * b->size;
    carrying c = {0};
    for (size_t column = 0; column < b->matrix->columns; column++) {
        for (size_t lane = 0; (column & (b->size - 1)) == 0 && lane < LANES; lane++) {
            fit f = fit_of(b, (row + min_size(lane, rows - 1)) * b->per_row + column / b->size);
            c.scales[lane] = f.scale;
            c.zeros[lane] = (float)f.zero;
        }
        float items[LANES] = {0};
        for (size_t lane = 0; lane < rows; lane++)
            items[lane] = floats[lane * pitch + column];
        round_column(&c, &b->hints[column], items);
        for (size_t lane = 0; lane < rows; lane++)
            floats[lane * pitch + column] = items[lane];
    }
}

static bool all_known(const blocks *b, size_t row, size_t rows)
{
    for (size_t block = row * b->per_row; block < (row + rows) * b->per_row; block++) {
        if (atomic_load_explicit(&b->fits[block], memory_order_relaxed) == 0)
            return false;
    }
    return true;
}

/* Fits the blocks of some rows of the matrix, and writes their codes if `to` is not NULL. */
static bool visit_rows(const blocks *b, size_t row, size_t rows, const destination *to,
                       workspace *work)
{
    size_t pitch = b->per_row * b->size;
    size_t step = min_size(
        max_size(recipe_strip_rows(pitch * sizeof(float)), b->matrix->by_columns ? 64 : 1), rows);
    float *floats = workspace_take(work, step * pitch * sizeof(float));
    if (!floats)
        return false;
    if (pitch > b->matrix->columns)
        memset(floats, 0, step * pitch * sizeof(float));
    bool ok = true;
    for (size_t first = row; ok && first < row + rows; first += step) {
        tile strip = {first, min_size(step, row + rows - first), 0, b->matrix->columns};
        if (!to && all_known(b, strip.row, strip.rows))
            continue;
        ok = tensor_read(b->matrix, strip, floats, pitch, work);
        for (size_t i = 0; ok && i < strip.rows * b->per_row; i++)
            fit_block(b, first * b->per_row + i, floats + i * b->size);
        for (size_t r = 0; ok && to && b->hints && r < strip.rows; r += LANES)
            round_with_hints(b, first + r, min_size(LANES, strip.rows - r), floats + r * pitch);
        for (size_t i = 0; ok && to && i < strip.rows * b->per_row; i++)
            write_block(b, first * b->per_row + i, floats + i * b->size, to);
    }
    workspace_release(work);
    return ok;
}

static bool read_codes(const tensor *t, tile part, void *out, size_t stride, workspace *work)
{
    const blocks *b = t->state;
    size_t first = part.row / b->per_row;
    size_t last = (part.row + part.rows - 1) / b->per_row;
    return visit_rows(b, first, last + 1 - first, &(destination){part, out, stride}, work);
}

static uint8_t zero_point_pair(const blocks *b, size_t row, size_t pair)
{
    size_t block = row * b->per_row + 2 * pair;
    int second = 2 * pair + 1 < b->per_row ? fit_of(b, block + 1).zero : MIDDLE_CODE;
    return (uint8_t)(fit_of(b, block).zero | second << 4);
}

/* Scales or zero points, by the tensor's type. */
static bool read_fits(const tensor *t, tile part, void *out, size_t stride, workspace *work)
{
    const blocks *b = t->state;
    if (!visit_rows(b, part.row, part.rows, NULL, work))
        return false;
    for (size_t r = 0; r < part.rows; r++) {
        for (size_t c = 0; c < part.columns; c++) {
            if (t->type == DTYPE_FLOAT32)
                ((float *)out)[r * stride + c] =
                    fit_of(b, (part.row + r) * b->per_row + part.column + c).scale;
            else
                ((uint8_t *)out)[r * stride + c] =
                    zero_point_pair(b, part.row + r, part.column + c);
        }
    }
    return true;
}

/* The system may take back whole pages, which then read as zero: not known. */
static void forget_fits(const tensor *t)
{
    const blocks *b = t->state;
    pages_discard((void *)b->fits, b->matrix->rows * b->per_row * sizeof *b->fits);
}

static const tensor *by_product(arena *memory, const blocks *b, dtype type, extent size,
                                tile_reader *read, error *err)
{
    tensor *t = tensor_new(memory, type, size, read, b, sizeof *b, err);
    if (t) {
        t->by_product = true;
        t->forget = forget_fits;
    }
    return t;
}

/* From 0 to 1 in each block. No column counts for nothing, since other samples may need it. */
static const float *error_weights(arena *memory, const blocks *b)
{
    const float least = 0.01F;
    float *weights = arena_new(memory, float, b->per_row * b->size);
    for (size_t first = 0; weights && first < b->per_row * b->size; first += b->size) {
        size_t count = b->hints ? min_size(b->size, b->matrix->columns - first) : 0;
        float most = 0;
        for (size_t i = 0; i < count; i++)
            most = fmaxf(most, b->hints[first + i].importance);
        bool usable = most > 0 && isfinite(most);
        for (size_t i = 0; i < b->size; i++)
            weights[first + i] =
                usable && i < count ? fmaxf(b->hints[first + i].importance / most, least) : 1;
    }
    return weights;
}

quantized quantize_blocks(arena *memory, const tensor *matrix, size_t block_size, bool zero_points,
                          const channel_hint *hints, error *err)
{
    if (!matrix)
        return (quantized){0};
    blocks b = {matrix, block_size, round_up(matrix->columns, block_size) / block_size,
                zero_points};
    b.fits = arena_new(memory, _Atomic uint32_t, matrix->rows *b.per_row);
    b.hints = hints;
    b.weights = error_weights(memory, &b);
    if (!b.fits || !b.weights)
        return (quantized){.codes = no_memory(err)};
    extent size = EXTENT((int64_t)matrix->rows, (int64_t)b.per_row, (int64_t)block_size / 2);
    quantized made = {tensor_new(memory, DTYPE_UINT8, size, read_codes, &b, sizeof b, err)};
    int64_t rows = size.dims[0];
    made.scales = by_product(memory, &b, DTYPE_FLOAT32, EXTENT(rows, size.dims[1]), read_fits, err);
    if (zero_points)
        made.zero_points = by_product(memory, &b, DTYPE_UINT8, EXTENT(rows, (size.dims[1] + 1) / 2),
                                      read_fits, err);
    return failed(err) ? (quantized){0} : made;
}
