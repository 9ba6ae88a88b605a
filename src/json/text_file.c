#include "json/text_file.h"

#include "os/encoding.h"
#include "os/file.h"

/* The largest tokenizers take about 35 MiB. */
enum { LARGEST_MIB = 256 };

bool text_file_check_size(const char *name, uint64_t size, error *err)
{
    return size <= (uint64_t)LARGEST_MIB << 20 ||
           fail(err, ERROR_UNSUPPORTED, "%s is larger than the limit of %d MiB", name, LARGEST_MIB);
}

const char *text_file_load(arena *memory, const char *path, size_t *size, error *err)
{
    file *source = file_open(memory, path, err);
    if (!source || !text_file_check_size(path, source->size, err))
        return NULL;
    *size = source->size;
    char *bytes = arena_alloc(memory, *size + 1, 1);
    if (!bytes)
        return no_memory(err);
    if (!file_read(source, 0, bytes, *size, err) || !file_close(source, err))
        return NULL;
    return encoding_to_utf8(memory, path, bytes, size, err);
}
