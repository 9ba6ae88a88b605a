/* A config.json, a NUL, and a list of weights, each as [name, size, ...]. They are all zeros. */
#include <inttypes.h>
#include <string.h>

#include "base/buffer.h"
#include "base/checked.h"
#include "os/path.h"
#include "tasks/export.h"
#include "weights.h"

/* The file is sparse, but some weights are loaded to be folded. */
enum { MOST_BYTES = 4 << 20 };

/* Gives the size of the data; more than MOST_BYTES if the list is unfit. */
static size_t describe(json list, buffer *header)
{
    size_t offset = 0;
    buffer_printf(header, "{\"__metadata__\":{}");
    for (size_t i = 0; i < json_count(list) && offset <= MOST_BYTES; i++) {
        json row = json_at(list, i);
        extent size = {0};
        for (; size.rank < MAX_RANK && (size_t)size.rank + 1 < json_count(row); size.rank++)
            size.dims[size.rank] = json_as_int(json_at(row, (size_t)size.rank + 1), 0);
        size_t bytes = 0;
        if (!extent_bytes(size, DTYPE_FLOAT32, &bytes))
            return SIZE_MAX;
        buffer_printf(header, ",\"%s\":{\"dtype\":\"F32\",\"shape\":%s,\"data_offsets\":[%zu,%zu]}",
                      json_as_string(json_at(row, 0), ""), extent_print(size).text, offset,
                      offset + bytes);
        offset += bytes;
    }
    buffer_printf(header, "}");
    return offset;
}

static bool write_weights(fuzz *f, json list)
{
    buffer header = {0};
    size_t data_size = describe(list, &header);
    uint64_t length = header.size;
    const char *path = path_join(&f->memory, f->folder, "model.safetensors");
    file *target = NULL;
    if (data_size > MOST_BYTES || !path)
        error_set(&f->err, ERROR_INPUT, "the list of weights is unfit");
    else
        target = file_create(&f->memory, path, 0, &f->err);
    bool ok = target && file_resize(target, sizeof length + length + data_size, &f->err) &&
              file_write(target, 0, &length, sizeof length, &f->err) &&
              file_write(target, sizeof length, header.data, length, &f->err);
    buffer_free(&header);
    return ok;
}

void fuzz_read(fuzz *f)
{
    const char *text = (const char *)f->data;
    size_t length = strnlen(text, f->size);
    size_t rest = min_size(length + 1, f->size);
    fuzz_write(f, "config.json", text, length);
    source *s = source_open(&f->memory, f->folder, NULL, &f->err);
    exported out;
    if (s && export_prepare(&out, s, NULL) &&
        write_weights(f, json_parse(&f->memory, "list", text + rest, f->size - rest, &f->err)) &&
        export_graph(&out, f->size % 2 ? 17 : 21, &(signature){0}))
        fuzz_read_model(f, out.model);
}
