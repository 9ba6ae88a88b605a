/* A .pt2 archive; or, if it starts with a brace, a graph, a NUL and a table of tensors. Those are
 * put in a sound archive, in which every tensor is to be found in the member "zeros". */
#include <string.h>

#include "archive/zip_write.h"
#include "aten/aten.h"
#include "base/checked.h"
#include "os/path.h"
#include "passes/optimize.h"
#include "passes/plain_form.h"
#include "weights.h"

static const char *wrap(fuzz *f)
{
    static const char zeros[8192];
    size_t length = strnlen((const char *)f->data, f->size);
    size_t rest = min_size(length + 1, f->size);
    const zip_entry entries[] = {
        {"archive_format", {"pt2", ""}, {3}},
        {"models/model.json", {f->data, ""}, {length}},
        {"data/weights/model_weights_config.json", {f->data + rest, ""}, {f->size - rest}},
        {"data/weights/zeros", {zeros, ""}, {sizeof zeros}},
    };
    const char *path = path_join(&f->memory, f->folder, "input.pt2");
    return path && zip_write(path, entries, COUNT_OF(entries), &f->err) ? path : NULL;
}

void fuzz_read(fuzz *f)
{
    bool is_bare = f->size > 0 && f->data[0] == '{';
    const char *path = is_bare ? wrap(f) : fuzz_write(f, "input.pt2", f->data, f->size);
    aten_program program;
    if (path && aten_translate(&program, &f->memory, path, 20, NULL, &f->err) &&
        model_optimize(program.model, &f->err) && model_make_plain(program.model, &f->err))
        fuzz_read_model(f, program.model);
}
