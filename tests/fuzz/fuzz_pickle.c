/* What torch.save writes, in either format; or, after an exclamation mark, a bare pickle, which is
 * put in a sound archive with three storages. */
#include "archive/zip_write.h"
#include "base/checked.h"
#include "os/path.h"
#include "weights.h"

static const char *wrap(fuzz *f)
{
    static const char zeros[1024];
    const zip_entry entries[] = {
        {"archive/data.pkl", {f->data + 1, ""}, {f->size - 1}},
        {"archive/data/0", {zeros, ""}, {sizeof zeros}},
        {"archive/data/1", {zeros, ""}, {sizeof zeros}},
        {"archive/data/2", {zeros, ""}, {sizeof zeros}},
    };
    const char *path = path_join(&f->memory, f->folder, "input.bin");
    return path && zip_write(path, entries, COUNT_OF(entries), &f->err) ? path : NULL;
}

void fuzz_read(fuzz *f)
{
    bool is_bare = f->size > 0 && f->data[0] == '!';
    const char *path = is_bare ? wrap(f) : fuzz_write(f, "input.bin", f->data, f->size);
    if (path)
        fuzz_read_weights(f, path);
}
