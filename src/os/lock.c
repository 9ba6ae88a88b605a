#include "os/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static void release_lock(void *descriptor)
{
    close(*(const int *)descriptor);
}

/* A lock on a removed file keeps nobody out, and its last holder may have removed it, as some
 * versions of Python's filelock do. */
static bool still_named(int descriptor, const char *path)
{
    struct stat held;
    struct stat named;
    return fstat(descriptor, &held) == 0 && stat(path, &named) == 0 && held.st_ino == named.st_ino;
}

bool lock_descriptor(int descriptor, const char *path)
{
    return flock(descriptor, LOCK_EX | LOCK_NB) == 0 ? still_named(descriptor, path)
                                                     : errno != EWOULDBLOCK;
}

bool lock_try(arena *memory, const char *path, bool *busy, error *err)
{
    enum { SHARED_MODE = 0664 };
    int *descriptor = arena_new(memory, int, 1);
    if (!descriptor)
        return fail_memory(err);
    *descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, SHARED_MODE);
    int code = errno;
    if (*descriptor < 0 && code == EACCES) /* another user's lock file still locks */
        *descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (*descriptor < 0)
        return fail_system(err, code, "create", path);
    fchmod(*descriptor, SHARED_MODE); /* whatever the umask, for a group that shares the folder */

    *busy = !lock_descriptor(*descriptor, path);
    if (*busy)
        close(*descriptor);
    return *busy || arena_defer(memory, release_lock, descriptor) || fail_memory(err);
}
