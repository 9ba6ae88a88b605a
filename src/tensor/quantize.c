#include "tensor/quantize.h"

#include <float.h>
#include <math.h>
#include <stdatomic.h>
#include <string.h>

#include "base/checked.h"
#include "tensor/recipes.h"

/* Shared by the codes and the scales, so that whichever is read second finds the scales known.
 * Threads that race to fill one in store the same number. */
typedef struct row_scales {
    const tensor *matrix;
    dtype type;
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

int quantize_zero_point(dtype type)
{
    if (type == DTYPE_UINT8)
        return 1 << 7;
    return type == DTYPE_UINT16 ? 1 << 15 : 0;
}

static float highest_code(dtype type)
{
    return dtype_size(type) == 1 ? INT8_MAX : INT16_MAX;
}

/* Adding the middle of the range to a signed code is flipping its top bit. */
static void encode_row(const kernels *k, dtype type, const float *from, void *to, size_t count,
                       float factor)
{
    unsigned zero = (unsigned)quantize_zero_point(type);
    if (dtype_size(type) == 1) {
        k->quantize(from, to, count, factor);
        for (size_t i = 0; zero > 0 && i < count; i++)
            ((uint8_t *)to)[i] ^= zero;
        return;
    }
    for (size_t i = 0; i < count; i++)
        ((uint16_t *)to)[i] = (uint16_t)((unsigned)(int)round_small(from[i] * factor) ^ zero);
}

static void set_scale(const row_scales *shared, size_t index, float peak)
{
    /* The floor keeps the reciprocal finite, and the scale of an empty row apart from "unknown". */
    float scale = fmaxf(fminf(peak, FLT_MAX) / highest_code(shared->type), 1e-20F);
    atomic_store_explicit(&shared->scales[index], scale, memory_order_relaxed);
}

static void learn_scale(const row_scales *shared, size_t row, const float *items, const kernels *k)
{
    size_t count = shared->matrix->columns;
    set_scale(shared, row, shared->pair_rule ? k->pair_peak(items, count) : k->peak(items, count));
}

/* Quantises a few rows, or with `out` NULL only learns their scales. */
static bool quantize_strip(const row_scales *shared, tile strip, char *out, size_t stride,
                           workspace *work)
{
    bool known = all_known(shared, strip.row, strip.rows);
    if (known && !out)
        return true;
    tile needed = known ? strip : (tile){strip.row, strip.rows, 0, shared->matrix->columns};
    void *spare = workspace_take(work, needed.rows * needed.columns * sizeof(float));
    if (!spare)
        return false;
    const float *floats = tensor_borrow(shared->matrix, needed, spare, work);
    bool ok = floats != NULL;
    for (size_t r = 0; ok && r < strip.rows; r++) {
        const float *row = floats + r * needed.columns;
        if (!known)
            learn_scale(shared, strip.row + r, row, work->kernels);
        if (out)
            encode_row(work->kernels, shared->type, row + (strip.column - needed.column),
                       out + r * stride * dtype_size(shared->type), strip.columns,
                       1 / known_scale(shared, strip.row + r));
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
        char *rows = out ? (char *)out + done * stride * dtype_size(shared->type) : NULL;
        if (!quantize_strip(shared, strip, rows, stride, work))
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

quantized quantize_rows(arena *memory, const tensor *matrix, dtype type, bool pair_rule, error *err)
{
    if (!matrix)
        return (quantized){0};
    row_scales shared = {matrix, type, pair_rule, arena_new(memory, _Atomic float, matrix->rows)};
    if (!shared.scales)
        return (quantized){.codes = no_memory(err)};
    tensor *codes = tensor_new(memory, type, matrix->size, read_codes, &shared, sizeof shared, err);
    tensor *scales = tensor_new(memory, DTYPE_FLOAT32, EXTENT((int64_t)matrix->rows), read_scales,
                                &shared, sizeof shared, err);
    if (!codes || !scales)
        return (quantized){0};
    scales->by_product = true;
    codes->by_columns = matrix->by_columns;
    codes->weight = matrix->weight;
    return (quantized){codes, scales};
}

/* Columns of a matrix that is stored row by row, as in ONNX files. Two passes over whole rows are
 * many times faster than one over slivers of each. The `row_scales` are then those of columns. */

static void raise_peaks(float *peaks, const float *first, const float *second, size_t count,
                        bool pair_rule)
{
    for (size_t c = 0; c < count; c++) {
        float larger = fabsf(first[c]) > fabsf(second[c]) ? fabsf(first[c]) : fabsf(second[c]);
        float sum = pair_rule ? fabsf(first[c] + second[c]) : 0;
        larger = sum > larger ? sum : larger;
        peaks[c] = larger > peaks[c] ? larger : peaks[c];
    }
}

static bool learn_columns(const row_scales *shared, size_t column, size_t columns, workspace *work)
{
    if (all_known(shared, column, columns))
        return true;
    size_t step = round_up(recipe_strip_rows(columns * sizeof(float)), 2);
    float *peaks = workspace_take(work, (step + 1) * columns * sizeof(float));
    if (!peaks)
        return false;
    float *floats = peaks + columns;
    memset(peaks, 0, columns * sizeof(float));
    bool ok = true;
    for (size_t row = 0; ok && row < shared->matrix->rows; row += step) {
        tile strip = {row, min_size(step, shared->matrix->rows - row), column, columns};
        ok = tensor_read(shared->matrix, strip, floats, columns, work);
        for (size_t r = 0; ok && r < strip.rows; r += 2) {
            bool paired = r + 1 < strip.rows;
            raise_peaks(peaks, floats + r * columns, floats + (r + paired) * columns, columns,
                        paired && shared->pair_rule);
        }
    }
    for (size_t c = 0; ok && c < columns; c++)
        set_scale(shared, column + c, peaks[c]);
    workspace_release(work);
    return ok;
}

static bool read_column_scales(const tensor *t, tile part, void *out, size_t stride,
                               workspace *work)
{
    (void)stride;
    if (!learn_columns(t->state, part.column, part.columns, work))
        return false;
    for (size_t c = 0; c < part.columns; c++)
        ((float *)out)[c] = known_scale(t->state, part.column + c);
    return true;
}

static bool read_column_codes(const tensor *t, tile part, void *out, size_t stride, workspace *work)
{
    const row_scales *shared = t->state;
    size_t step = recipe_strip_rows(part.columns * sizeof(float));
    float *factors = workspace_take(work, (step + 1) * part.columns * sizeof(float));
    if (!factors)
        return false;
    float *floats = factors + part.columns;
    bool ok = read_column_scales(t, part, factors, 0, work);
    for (size_t c = 0; ok && c < part.columns; c++)
        factors[c] = 1 / factors[c];
    for (size_t done = 0; ok && done < part.rows; done += step) {
        tile strip = {part.row + done, min_size(step, part.rows - done), part.column, part.columns};
        ok = tensor_read(shared->matrix, strip, floats, strip.columns, work);
        for (size_t r = 0; ok && r < strip.rows; r++) {
            float *row = floats + r * strip.columns;
            for (size_t c = 0; c < strip.columns; c++)
                row[c] *= factors[c];
            encode_row(work->kernels, shared->type, row,
                       (char *)out + (done + r) * stride * dtype_size(t->type), strip.columns, 1);
        }
    }
    workspace_release(work);
    return ok;
}

quantized quantize_columns(arena *memory, const tensor *matrix, dtype type, bool pair_rule,
                           error *err)
{
    if (!matrix || matrix->by_columns) {
        quantized result =
            quantize_rows(memory, tensor_transpose(memory, matrix, err), type, pair_rule, err);
        result.codes = tensor_transpose(memory, result.codes, err);
        return result.codes ? result : (quantized){0};
    }
    row_scales shared = {matrix, type, pair_rule,
                         arena_new(memory, _Atomic float, matrix->columns)};
    if (!shared.scales)
        return (quantized){.codes = no_memory(err)};
    tensor *codes =
        tensor_new(memory, type, matrix->size, read_column_codes, &shared, sizeof shared, err);
    tensor *scales = tensor_new(memory, DTYPE_FLOAT32, EXTENT((int64_t)matrix->columns),
                                read_column_scales, &shared, sizeof shared, err);
    if (!codes || !scales)
        return (quantized){0};
    codes->by_product = true;
    return (quantized){codes, scales};
}
