/* An .npy file, or an .npz if it starts as a zip does. */
#include <string.h>

#include "data/npz.h"
#include "harness.h"

void fuzz_read(fuzz *f)
{
    bool is_zip = f->size >= 2 && memcmp(f->data, "PK", 2) == 0;
    const char *path = fuzz_write(f, is_zip ? "input.npz" : "input.npy", f->data, f->size);
    ndarray_list arrays = {0};
    npz_load(&f->memory, path, &arrays, &f->err);
}
