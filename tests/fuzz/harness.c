#include "harness.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "os/file.h"
#include "os/path.h"

static char folder[PATH_MAX];

static _Noreturn void crash(const char *what, const char *message)
{
    fprintf(stderr, "%s: %s\n", what, message);
    abort();
}

static void remove_folder(void)
{
    folder_remove(folder);
}

static void make_folder(void)
{
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/onnxpress-fuzz-XXXXXX", parent ? parent : "/tmp");
    if (!mkdtemp(folder) || atexit(remove_folder) != 0)
        crash("cannot make a scratch folder", folder);
}

const char *fuzz_write(fuzz *f, const char *name, const void *bytes, size_t size)
{
    error err = {0};
    const char *path = path_join(&f->memory, f->folder, name);
    if (!path || !file_save(path, bytes, size, &err))
        crash("cannot write the input", err.message);
    return path;
}

void fuzz_require(bool holds, const char *promise)
{
    if (!holds)
        crash("a promise is broken", promise);
}

static bool has_control_character(const char *text)
{
    for (; *text; text++) {
        if ((unsigned char)*text < ' ' || *text == 0x7f)
            return true;
    }
    return false;
}

error fuzz_run(const uint8_t *data, size_t size)
{
    if (!folder[0])
        make_folder();
    fuzz f = {data, size, folder};
    fuzz_read(&f);
    arena_free(&f.memory);
    if (f.err.kind == ERROR_INTERNAL)
        crash("bad input is reported as our own fault", f.err.message);
    if (has_control_character(f.err.message))
        crash("a message is not safe to print", f.err.message);
    return f.err;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_run(data, size);
    return 0;
}
