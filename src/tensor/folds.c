#include "tensor/folds.h"

#include <string.h>

#include "base/checked.h"
#include "tensor/recipes.h"

enum { TILE_BYTES = 1 << 20 };

typedef struct reshaped {
    const tensor *source;
} reshaped;

/* `count` elements in storage order from `first` on. */
static bool read_run(const tensor *t, size_t first, size_t count, char *out, workspace *work)
{
    while (count > 0) {
        tile part = {first / t->columns, 1, first % t->columns, 0};
        part.columns = min_size(count, t->columns - part.column);
        if (part.columns == t->columns)
            part.rows = count / t->columns;
        if (!tensor_read(t, part, out, part.columns, work))
            return false;
        first += part.rows * part.columns;
        count -= part.rows * part.columns;
        out += part.rows * part.columns * dtype_size(t->type);
    }
    return true;
}

static bool read_reshaped(const tensor *t, tile part, void *out, size_t stride, workspace *work)
{
    const tensor *source = ((const reshaped *)t->state)->source;
    if (source->columns == t->columns)
        return tensor_read(source, part, out, stride, work);
    size_t rows_at_once = part.columns == t->columns && stride == t->columns ? part.rows : 1;
    for (size_t r = 0; r < part.rows; r += rows_at_once) {
        if (!read_run(source, (part.row + r) * t->columns + part.column,
                      rows_at_once * part.columns, (char *)out + r * stride * dtype_size(t->type),
                      work))
            return false;
    }
    return true;
}

const tensor *tensor_reshape(arena *memory, const tensor *t, extent size, error *err)
{
    reshaped state = {t->read == read_reshaped ? ((const reshaped *)t->state)->source : t};
    if (extent_equal(state.source->size, size))
        return state.source;
    tensor *result = tensor_new(memory, t->type, size, read_reshaped, &state, sizeof state, err);
    if (result)
        result->by_columns = state.source->by_columns && result->columns == state.source->columns;
    return result;
}

typedef struct cut {
    const tensor *source;
    size_t row, column;
} cut;

static bool read_cut(const tensor *t, tile part, void *out, size_t stride, workspace *work)
{
    const cut *c = t->state;
    part.row += c->row;
    part.column += c->column;
    return tensor_read(c->source, part, out, stride, work);
}

const tensor *tensor_cut(arena *memory, const tensor *t, int axis, int64_t start, int64_t count,
                         error *err)
{
    cut state = {.source = t};
    *(axis == t->size.rank - 1 ? &state.column : &state.row) = (size_t)start;
    extent size = t->size;
    size.dims[axis] = count;
    tensor *result = tensor_new(memory, t->type, size, read_cut, &state, sizeof state, err);
    if (result)
        result->by_columns = t->by_columns;
    return result;
}

/* Where a row lies along an axis other than the last. */
static size_t row_position(const tensor *t, int axis, size_t row)
{
    for (int i = axis + 1; i < t->size.rank - 1; i++)
        row /= (size_t)t->size.dims[i];
    return row % (size_t)t->size.dims[axis];
}

typedef struct scaled {
    const tensor *source;
    const float *factors;
    int axis;
    scaling how;
} scaled;

static bool read_scaled(const tensor *t, tile part, void *out, size_t stride, workspace *work)
{
    const scaled *s = t->state;
    if (!tensor_read(s->source, part, out, stride, work))
        return false;
    size_t step = s->axis == t->size.rank - 1;
    for (size_t r = 0; r < part.rows; r++) {
        float *row = (float *)out + r * stride;
        const float *factors =
            s->factors + (step ? part.column : row_position(t, s->axis, part.row + r));
        for (size_t c = 0; c < part.columns; c++)
            row[c] =
                s->how == SCALE_DIVIDE ? row[c] / factors[c * step] : row[c] * factors[c * step];
    }
    return true;
}

const tensor *tensor_scale(arena *memory, const tensor *t, int axis, const float *factors,
                           scaling how, error *err)
{
    size_t bytes = (size_t)t->size.dims[axis] * sizeof(float);
    scaled state = {t, arena_copy(memory, factors, bytes), axis, how};
    if (!state.factors)
        return no_memory(err);
    tensor *result = tensor_new(memory, t->type, t->size, read_scaled, &state, sizeof state, err);
    if (!result)
        return NULL;
    result->by_columns = t->by_columns;
    result->weight = t->weight;
    return result;
}

int tensor_fold_depth(const tensor *t)
{
    const tensor *source = tensor_transposed_from(t);
    if (t->read == read_reshaped)
        source = ((const reshaped *)t->state)->source;
    if (t->read == read_cut)
        source = ((const cut *)t->state)->source;
    if (t->read == read_scaled)
        source = ((const scaled *)t->state)->source;
    return source ? 1 + tensor_fold_depth(source) : 0;
}

typedef bool tile_visitor(tile part, const void *items, workspace *work, void *context);

/* Until `visit` returns false. */
static bool visit_tiles(const tensor *t, tile size, tile_visitor *visit, void *context, error *err)
{
    workspace work = workspace_start(err);
    void *items = workspace_take(&work, size.rows * size.columns * dtype_size(t->type));
    bool ok = items != NULL;
    for (size_t row = 0; ok && row < t->rows; row += size.rows) {
        for (size_t column = 0; ok && column < t->columns; column += size.columns) {
            tile part = {row, min_size(size.rows, t->rows - row), column,
                         min_size(size.columns, t->columns - column)};
            ok = tensor_read(t, part, items, part.columns, &work) &&
                 visit(part, items, &work, context);
        }
    }
    workspace_free(&work);
    return ok;
}

typedef struct summing {
    const tensor *tensor;
    int axis;
    double *sums;
} summing;

static bool add_squares(tile part, const void *items, workspace *work, void *context)
{
    (void)work;
    const summing *s = context;
    size_t step = s->axis == s->tensor->size.rank - 1;
    for (size_t r = 0; r < part.rows; r++) {
        const float *row = (const float *)items + r * part.columns;
        double *sums =
            s->sums + (step ? part.column : row_position(s->tensor, s->axis, part.row + r));
        for (size_t c = 0; c < part.columns; c++)
            sums[c * step] += (double)row[c] * row[c];
    }
    return true;
}

bool tensor_sum_squares(const tensor *t, int axis, double *sums, error *err)
{
    summing s = {t, axis, NULL};
    s.sums = sums;
    return visit_tiles(t, tensor_tile_size(t, TILE_BYTES), add_squares, &s, err);
}

static bool matches_other(tile part, const void *items, workspace *work, void *context)
{
    const tensor *other = *(const tensor **)context;
    size_t bytes = part.rows * part.columns * dtype_size(other->type);
    void *theirs = workspace_take(work, bytes);
    if (!theirs)
        return false;
    bool same =
        tensor_read(other, part, theirs, part.columns, work) && memcmp(items, theirs, bytes) == 0;
    workspace_release(work);
    return same;
}

bool tensor_equal(const tensor *a, const tensor *b, error *err)
{
    if (a->type != b->type || !extent_equal(a->size, b->size))
        return false;
    if (a->bytes && b->bytes)
        return memcmp(a->bytes, b->bytes, tensor_bytes(a)) == 0;
    tile size = tensor_tile_size(a->by_columns ? a : b, TILE_BYTES);
    return a == b || visit_tiles(a, size, matches_other, (void *)&b, err);
}

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + done, min_size(sizeof word, size - done));
        hash = ((hash ^ word) + 1) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 29;
    }
    return hash;
}

typedef struct hashing {
    size_t item;
    uint64_t hash;
} hashing;

static bool hash_tile(tile part, const void *items, workspace *work, void *context)
{
    (void)work;
    hashing *h = context;
    h->hash = hash_bytes(h->hash, items, part.rows * part.columns * h->item);
    return true;
}

uint64_t tensor_hash(const tensor *t, error *err)
{
    /* The tiles must not depend on how the tensor is stored. */
    tensor plain = *t;
    plain.by_columns = false;
    hashing h = {dtype_size(t->type), 0};
    if (t->bytes && tensor_bytes(t) <= TILE_BYTES)
        return hash_bytes(0, t->bytes, tensor_bytes(t));
    visit_tiles(t, tensor_tile_size(&plain, TILE_BYTES), hash_tile, &h, err);
    return h.hash;
}

uint64_t tensor_sample_hash(const tensor *t, error *err)
{
    enum { SAMPLES = 4 };
    size_t diagonal = min_size(t->rows, t->columns);
    size_t samples = min_size(diagonal, SAMPLES);
    uint64_t items[SAMPLES][2] = {0}; /* the widest type has 16 bytes */
    workspace work = workspace_start(err);
    for (size_t i = 0; i < samples; i++) {
        size_t at = diagonal - 1 - i * (diagonal / samples);
        if (!tensor_read(t, (tile){at, 1, at, 1}, items[i], 1, &work))
            break;
    }
    workspace_free(&work);
    return hash_bytes(0, items, sizeof items);
}
