#include "os/dropbox.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h> /* where macOS declares mkdtemp */

#include "os/path.h"

static void remove_folder(void *path)
{
    folder_remove(path);
}

char *dropbox_create(arena *memory, error *err)
{
    const char *chosen = getenv("TMPDIR");
    const char *parent = chosen && *chosen ? chosen : "/tmp";
    char *path = path_join(memory, parent, "onnxpress-XXXXXX");
    if (!path)
        return no_memory(err);
    if (!mkdtemp(path)) {
        error_set_system(err, errno, "make a temporary folder in", parent);
        return NULL;
    }
    return arena_defer(memory, remove_folder, path) ? path : no_memory(err);
}

file *dropbox_take(arena *memory, const char *folder, error *err)
{
    string_list names = {0};
    if (!folder_list(memory, folder, &names, err))
        return NULL;
    if (names.count != 1) {
        error_set(err, ERROR_IO, "%s should hold one file, not %zu", folder, names.count);
        return NULL;
    }
    const char *path = path_join(memory, folder, names.items[0]);
    file *taken = path ? file_open(memory, path, err) : no_memory(err);
    folder_remove(folder);
    return taken;
}

char *dropbox_read(arena *memory, const file *taken, error *err)
{
    struct stat facts;
    if (fstat(taken->descriptor, &facts) != 0) {
        error_set_system(err, errno, "read", taken->path);
        return NULL;
    }
    file grown = *taken;
    grown.size = (uint64_t)facts.st_size;
    char *text = arena_alloc(memory, grown.size + 1, 1);
    if (!text)
        return no_memory(err);
    return file_read(&grown, 0, text, grown.size, err) ? text : NULL;
}
