#include "tensor/half.h"

#include <math.h>
#include <string.h>

#include "base/checked.h"
#include "tensor/recipes.h"

enum { MAGNITUDE = 0x7FFFFFFF, INFINITE = 0x7F800000 };

typedef struct half_source {
    const tensor *floats;
    float fill;
} half_source;

static int32_t bits_of(float x)
{
    int32_t bits = 0;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

/* All three cases are worked out and one is picked, so that the loop vectorises. */
static uint16_t half_of(float x)
{
    uint32_t magnitude = (uint32_t)bits_of(x) & MAGNITUDE;
    uint32_t rounded = magnitude + 0xFFFU + (magnitude >> 13 & 1U);
    uint32_t normal = (rounded >> 13) - ((127U - 15U) << 10);
    /* Floats near a half are 2^-24 apart, as subnormal float16 are, so adding one rounds. */
    uint32_t subnormal = (uint32_t)(bits_of(fabsf(x) + 0.5F) - bits_of(0.5F));
    uint32_t beyond = (int32_t)magnitude > INFINITE ? 0x7E00U : 0x7C00U;
    uint32_t half = (int32_t)magnitude < bits_of(HALF_SMALLEST_NORMAL) ? subnormal : normal;
    half = (int32_t)magnitude >= bits_of(0x1p16F) ? beyond : half;
    return (uint16_t)(half | ((uint32_t)bits_of(x) >> 16 & 0x8000U));
}

static void floats_to_half(const float *from, uint16_t *to, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] = half_of(from[i]);
}

static bool read_half(const tensor *t, tile part, void *out, size_t stride, workspace *work)
{
    const half_source *source = t->state;
    size_t step = source->floats->by_columns ? 256 : recipe_strip_rows(part.columns * 4);
    float *floats = workspace_take(work, min_size(step, part.rows) * part.columns * sizeof(float));
    if (!floats)
        return false;
    bool ok = true;
    for (size_t done = 0; ok && done < part.rows; done += step) {
        tile strip = {part.row + done, min_size(step, part.rows - done), part.column, part.columns};
        ok = tensor_read(source->floats, strip, floats, strip.columns, work);
        for (size_t r = 0; ok && r < strip.rows; r++)
            floats_to_half(floats + r * strip.columns, (uint16_t *)out + (done + r) * stride,
                           strip.columns);
    }
    workspace_release(work);
    return ok;
}

const tensor *tensor_to_half(arena *memory, const tensor *t, error *err)
{
    if (!t)
        return NULL;
    half_source source = {t};
    tensor *half =
        tensor_new(memory, DTYPE_FLOAT16, t->size, read_half, &source, sizeof source, err);
    if (!half)
        return NULL;
    half->by_columns = t->by_columns;
    half->weight = t->weight;
    return half;
}

static bool read_within(const tensor *t, tile part, void *out, size_t stride, workspace *work)
{
    const half_source *source = t->state;
    if (!tensor_read(source->floats, part, out, stride, work))
        return false;
    for (size_t r = 0; r < part.rows; r++) {
        float *row = (float *)out + r * stride;
        for (size_t c = 0; c < part.columns; c++) {
            if (isfinite(row[c]) && fabsf(row[c]) > HALF_LARGEST)
                row[c] = copysignf(source->fill, row[c]);
        }
    }
    return true;
}

const tensor *tensor_within_half(arena *memory, const tensor *t, float fill, error *err)
{
    half_source source = {t, fill};
    return t ? tensor_new(memory, DTYPE_FLOAT32, t->size, read_within, &source, sizeof source, err)
             : NULL;
}

/* Without their signs, floats are ordered like their bits. */
static int32_t finite_peak(const float *items, size_t count, int32_t peak)
{
    for (size_t i = 0; i < count; i++) {
        int32_t magnitude = bits_of(items[i]) & MAGNITUDE;
        magnitude = magnitude < INFINITE ? magnitude : 0;
        peak = magnitude > peak ? magnitude : peak;
    }
    return peak;
}

bool tensor_finite_peak(const tensor *t, float *peak, error *err)
{
    t = tensor_transposed_from(t) ? tensor_transposed_from(t) : t;
    tile step = tensor_tile_size(t, t->by_columns ? 4 << 20 : 256 << 10);
    workspace work = workspace_start(err);
    float *floats = workspace_take(&work, step.rows * step.columns * sizeof(float));
    bool ok = floats != NULL;
    int32_t bits = 0;
    for (size_t row = 0; ok && row < t->rows; row += step.rows) {
        for (size_t column = 0; ok && column < t->columns; column += step.columns) {
            tile part = {row, min_size(step.rows, t->rows - row), column,
                         min_size(step.columns, t->columns - column)};
            ok = tensor_read(t, part, floats, part.columns, &work);
            bits = ok ? finite_peak(floats, part.rows * part.columns, bits) : 0;
        }
    }
    workspace_free(&work);
    memcpy(peak, &bits, sizeof bits);
    return ok;
}
