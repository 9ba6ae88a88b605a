#include "os/staging.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "os/path.h"

static bool create_noting_outermost(staging *s, error *err)
{
    const char *above = s->folder;
    while (above && access(above, F_OK) != 0 && strcmp(above, ".") != 0) {
        s->created = above;
        above = path_parent(s->memory, above);
    }
    return folder_create(s->folder, err);
}

#define STAGING_NAME ".onnxpress-staging"

static bool lock(staging *s, const char *folder, const char *subject, error *err)
{
    s->lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (s->lock < 0)
        return fail_system(err, errno, "open", folder);
    /* Any other failure means a file system without locks, which is no reason to stop. */
    if (flock(s->lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
        return true;
    s->created = NULL;
    return fail(err, ERROR_IO,
                "another conversion is writing to %s\nWait for it, or choose another place.",
                subject);
}

bool staging_open(staging *s, arena *memory, const char *folder, error *err)
{
    *s = (staging){.memory = memory, .folder = folder, .lock = -1};
    if (!create_noting_outermost(s, err) || !lock(s, folder, folder, err))
        return false;
    s->path = path_join(memory, folder, STAGING_NAME);
    if (!s->path)
        return fail_memory(err);
    folder_remove(s->path);
    return folder_create(s->path, err);
}

/* The lock is on a folder of the file's own, and the staged files go one level further in. */
bool staging_open_for(staging *s, arena *memory, const char *folder, const char *name, error *err)
{
    *s = (staging){.memory = memory, .folder = folder, .lock = -1};
    const char *own = arena_printf(memory, "%s/" STAGING_NAME "-%.200s", folder, name);
    const char *path = own ? path_join(memory, own, "files") : NULL;
    if (!path)
        return fail_memory(err);
    if (!create_noting_outermost(s, err) || !folder_create(own, err) || !lock(s, own, name, err))
        return false;
    s->own = own;
    s->path = path;
    folder_remove(path);
    return folder_create(path, err);
}

static const char *make_place(arena *memory, const char *folder, const char *name, error *err)
{
    const char *path = name ? path_join(memory, folder, name) : NULL;
    const char *parent = path ? path_parent(memory, path) : NULL;
    if (!parent)
        return no_memory(err);
    return folder_create(parent, err) ? path : NULL;
}

const char *staging_path(const staging *s, const char *name, error *err)
{
    return make_place(s->memory, s->path, name, err);
}

bool staging_publish(const staging *s, const char *name, const char *final_name, error *err)
{
    const char *from = staging_path(s, name, err);
    const char *to = from ? make_place(s->memory, s->folder, final_name, err) : NULL;
    return to && path_rename(from, to, err);
}

bool staging_remove(const staging *s, const char *name, error *err)
{
    const char *path = path_join(s->memory, s->folder, name);
    const char *parent = path ? path_parent(s->memory, path) : NULL;
    if (!parent)
        return fail_memory(err);
    if (unlink(path) != 0)
        return errno == ENOENT || fail_system(err, errno, "remove", path);
    if (strchr(name, '/'))
        rmdir(parent);
    return true;
}

void staging_close(staging *s)
{
    if (s->path)
        folder_remove(s->own ? s->own : s->path);
    const char *folder = s->created ? s->folder : NULL;
    while (folder && strlen(folder) >= strlen(s->created) && strcmp(folder, ".") != 0) {
        rmdir(folder);
        folder = strchr(folder + 1, '/') ? path_parent(s->memory, folder) : NULL;
    }
    if (s->lock >= 0)
        close(s->lock);
    *s = (staging){.lock = -1};
}
