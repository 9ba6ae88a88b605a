#include "tensor/tensor.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/checked.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "weights are copied without swapping");

bool extent_bytes(extent size, dtype type, size_t *bytes)
{
    /* An empty axis must not hide that the others overflow. */
    int64_t product = (int64_t)dtype_size(type);
    bool empty = false;
    for (int i = 0; i < size.rank; i++) {
        empty |= size.dims[i] == 0;
        if (size.dims[i] < 0 || (size.dims[i] > 0 && !checked_mul(product, size.dims[i], &product)))
            return false;
    }
    return product > 0 && checked_mul(product, !empty, bytes);
}

bool extent_equal(extent a, extent b)
{
    return a.rank == b.rank && memcmp(a.dims, b.dims, (size_t)a.rank * sizeof *a.dims) == 0;
}

extent_text extent_print(extent size)
{
    extent_text out = {"["};
    size_t used = 1;
    for (int i = 0; i < size.rank; i++)
        used += (size_t)snprintf(out.text + used, sizeof out.text - used, "%s%" PRId64,
                                 i > 0 ? ", " : "", size.dims[i]);
    snprintf(out.text + used, sizeof out.text - used, "]");
    return out;
}

tensor *tensor_new(arena *memory, dtype type, extent size, tile_reader *read, const void *state,
                   size_t state_size, error *err)
{
    size_t bytes = 0;
    if (!extent_bytes(size, type, &bytes)) {
        error_set(err, ERROR_INPUT, "a %s tensor cannot have the shape %s", dtype_name(type),
                  extent_print(size).text);
        return NULL;
    }
    tensor *t = arena_new(memory, tensor, 1);
    const void *kept = arena_copy(memory, state, state_size);
    if (!t || !kept)
        return no_memory(err);
    *t = (tensor){.type = type, .size = size, .rows = 1, .columns = 1, .read = read, .state = kept};
    for (int i = 0; i + 1 < size.rank; i++)
        t->rows *= (size_t)size.dims[i];
    if (size.rank > 0)
        t->columns = (size_t)size.dims[size.rank - 1];
    return t;
}

static bool read_memory(const tensor *t, tile part, void *out, size_t stride, workspace *work)
{
    (void)work;
    size_t item = dtype_size(t->type);
    for (size_t r = 0; r < part.rows; r++) {
        size_t first = (part.row + r) * t->columns + part.column;
        memcpy((char *)out + r * stride * item, (const char *)t->bytes + first * item,
               part.columns * item);
    }
    return true;
}

const tensor *tensor_from_bytes(arena *memory, dtype type, extent size, const void *bytes,
                                error *err)
{
    tensor *t = tensor_new(memory, type, size, read_memory, NULL, 0, err);
    if (!t)
        return NULL;
    t->bytes = arena_copy(memory, bytes, tensor_bytes(t));
    return t->bytes ? t : no_memory(err);
}

typedef struct file_range {
    const file *source;
    uint64_t offset;
} file_range;

static bool read_file(const tensor *t, tile part, void *out, size_t stride, workspace *work)
{
    const file_range *range = t->state;
    size_t item = dtype_size(t->type);
    size_t rows_at_once = part.columns == t->columns && stride == t->columns ? part.rows : 1;
    for (size_t r = 0; r < part.rows; r += rows_at_once) {
        uint64_t first = (uint64_t)(part.row + r) * t->columns + part.column;
        if (!file_read(range->source, range->offset + first * item, (char *)out + r * stride * item,
                       rows_at_once * part.columns * item, work->err))
            return false;
    }
    return true;
}

const tensor *tensor_from_file(arena *memory, dtype type, extent size, const file *source,
                               uint64_t offset, error *err)
{
    file_range range = {source, offset};
    return tensor_new(memory, type, size, read_file, &range, sizeof range, err);
}

size_t tensor_count(const tensor *t)
{
    return t->rows * t->columns;
}

size_t tensor_bytes(const tensor *t)
{
    return tensor_count(t) * dtype_size(t->type);
}

/* Where a tile starts among the held elements; NULL unless all of it is there. */
static const char *find_held(const tensor *t, tile part, const workspace *work)
{
    tile held = work->held.part;
    if (work->held.weight != t || part.row < held.row || part.column < held.column ||
        part.row + part.rows > held.row + held.rows ||
        part.column + part.columns > held.column + held.columns)
        return NULL;
    size_t first = (part.row - held.row) * held.columns + part.column - held.column;
    return (const char *)work->held.items.bytes + first * dtype_size(t->type);
}

bool tensor_read(const tensor *t, tile part, void *out, size_t stride, workspace *work)
{
    if (part.rows == 0 || part.columns == 0)
        return true;
    const char *held = find_held(t, part, work);
    if (!held)
        return t->read(t, part, out, stride, work);
    size_t item = dtype_size(t->type);
    for (size_t r = 0; r < part.rows; r++)
        memcpy((char *)out + r * stride * item, held + r * work->held.part.columns * item,
               part.columns * item);
    return true;
}

static const void *hold(const tensor *t, tile part, workspace *work)
{
    work->held.weight = NULL;
    void *items =
        workspace_reserve(work, &work->held.items, part.rows * part.columns * dtype_size(t->type));
    work->holds = false; /* a weight may be made of others, which must not take its place */
    bool ok = items && tensor_read(t, part, items, part.columns, work);
    work->holds = true;
    work->held.weight = ok ? t : NULL;
    work->held.part = part;
    return ok ? items : NULL;
}

const void *tensor_borrow(const tensor *t, tile part, void *spare, workspace *work)
{
    const void *held = find_held(t, part, work);
    if (held && part.columns == work->held.part.columns)
        return held;
    if (!held && work->holds && t->weight == t && !t->by_columns)
        return hold(t, part, work);
    return tensor_read(t, part, spare, part.columns, work) ? spare : NULL;
}

void *tensor_load(arena *memory, const tensor *t, error *err)
{
    void *out = arena_alloc(memory, tensor_bytes(t), 1);
    if (!out)
        return no_memory(err);
    workspace work = workspace_start(err);
    bool ok = tensor_read(t, (tile){0, t->rows, 0, t->columns}, out, t->columns, &work);
    workspace_free(&work);
    return ok ? out : NULL;
}

tile tensor_tile_size(const tensor *t, size_t budget)
{
    size_t items = max_size(budget / dtype_size(t->type), 1);
    size_t rows = items / max_size(t->columns, 1);
    /* A flat tile of a transposed matrix would be read in slivers. A square one keeps both the
     * reads and the writes long. */
    if (t->by_columns)
        rows = max_size(rows, (size_t)sqrt((double)items));
    rows = max_size(min_size(rows, t->rows), 1);
    return (tile){.rows = rows, .columns = max_size(min_size(t->columns, items / rows), 1)};
}
