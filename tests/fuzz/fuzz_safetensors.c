/* A safetensors file; or, if it starts with a brace, the header of one whose data is zeros. */
#include <string.h>

#include "weights.h"

enum { DATA_BYTES = 4096 };

void fuzz_read(fuzz *f)
{
    const void *bytes = f->data;
    size_t size = f->size;
    if (size > 0 && f->data[0] == '{') {
        uint64_t length = f->size;
        size += sizeof length + DATA_BYTES;
        char *whole = arena_alloc(&f->memory, size, 1);
        if (!whole)
            return;
        memcpy(whole, &length, sizeof length);
        memcpy(whole + sizeof length, f->data, f->size);
        bytes = whole;
    }
    fuzz_read_weights(f, fuzz_write(f, "input.safetensors", bytes, size));
}
