/* The recipe through which every weight of a checkpoint is read. */
#include "base/checked.h"
#include "tensor/recipes.h"

typedef struct float_source {
    const tensor *stored;
    const char *name, *origin;
} float_source;

size_t recipe_strip_rows(size_t row_bytes)
{
    enum { STRIP_BYTES = 192 * 1024 };
    return max_size(STRIP_BYTES / max_size(row_bytes, 1), 1);
}

static void widen(const kernels *k, dtype type, const void *from, float *to, size_t count)
{
    if (type == DTYPE_FLOAT16) {
        k->widen_float16(from, to, count);
    } else if (type == DTYPE_BFLOAT16) {
        k->widen_bfloat16(from, to, count);
    } else {
        for (size_t i = 0; i < count; i++)
            to[i] = (float)((const double *)from)[i];
    }
}

static bool read_widened(const tensor *stored, tile part, float *out, size_t stride,
                         workspace *work)
{
    if (stored->type == DTYPE_FLOAT32)
        return tensor_read(stored, part, out, stride, work);
    size_t row_bytes = part.columns * dtype_size(stored->type);
    char *raw = workspace_take(work, part.rows * row_bytes);
    if (!raw)
        return false;
    bool ok = tensor_read(stored, part, raw, part.columns, work);
    for (size_t r = 0; ok && r < part.rows; r++)
        widen(work->kernels, stored->type, raw + r * row_bytes, out + r * stride, part.columns);
    workspace_release(work);
    return ok;
}

static bool read_finite(const tensor *t, tile part, void *out, size_t stride, workspace *work)
{
    const float_source *source = t->state;
    size_t step = recipe_strip_rows(part.columns * sizeof(float));
    for (size_t done = 0; done < part.rows; done += step) {
        tile strip = {part.row + done, min_size(step, part.rows - done), part.column, part.columns};
        float *rows = (float *)out + done * stride;
        if (!read_widened(source->stored, strip, rows, stride, work))
            return false;
        for (size_t r = 0; r < strip.rows; r++) {
            if (!work->kernels->all_finite(rows + r * stride, strip.columns))
                return fail(work->err, ERROR_INPUT,
                            "%s: the weight %s holds NaN or infinite values\n"
                            "Training diverged, or the file is damaged. Try an earlier checkpoint.",
                            source->origin, source->name);
        }
    }
    return true;
}

const tensor *tensor_finite_floats(arena *memory, const tensor *t, const char *name,
                                   const char *origin, error *err)
{
    if (!t)
        return NULL;
    if (t->type != DTYPE_FLOAT32 && t->type != DTYPE_FLOAT16 && t->type != DTYPE_BFLOAT16 &&
        t->type != DTYPE_FLOAT64) {
        error_set(err, ERROR_UNSUPPORTED,
                  "%s: the weight %s is %s, not floating point\n"
                  "Convert the checkpoint as it was before it was quantised.",
                  origin, name, dtype_name(t->type));
        return NULL;
    }
    /* Transposing last keeps the reads long, and lets a later transpose cancel this one. */
    const tensor *stored = tensor_transposed_from(t);
    if (stored)
        return tensor_transpose(memory, tensor_finite_floats(memory, stored, name, origin, err),
                                err);
    float_source source = {t, name, origin};
    tensor *floats =
        tensor_new(memory, DTYPE_FLOAT32, t->size, read_finite, &source, sizeof source, err);
    if (!floats)
        return NULL;
    floats->by_columns = t->by_columns;
    floats->weight = floats;
    return floats;
}
