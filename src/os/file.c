#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __APPLE__
#include <sys/mount.h>
#else
#include <sys/statvfs.h>
#endif

#include "base/checked.h"
#include "base/progress.h"
#include "os/path.h"

/* Work cannot be cancelled during a call, and macOS refuses one of 2 GiB. */
enum { LARGEST_TRANSFER = 32 << 20 };

static void release_file(void *resource)
{
    const file *opened = resource;
    if (opened->descriptor >= 0)
        close(opened->descriptor);
}

static file *open_with(arena *memory, const char *path, int flags, const char *action, error *err)
{
    file *opened = arena_new(memory, file, 1);
    const char *name = arena_strdup(memory, path);
    if (!opened || !name)
        return no_memory(err);
    *opened = (file){.path = name, .descriptor = open(path, flags | O_CLOEXEC, 0666)};
    if (opened->descriptor < 0) {
        error_set_system(err, errno, action, path);
        return NULL;
    }
    if (!arena_defer(memory, release_file, opened))
        return no_memory(err);
    return opened;
}

static bool refuse_lfs_pointer(const file *source, error *err)
{
    enum { LARGEST_POINTER = 1024 };
    static const char signature[] = "version https://git-lfs";
    char start[sizeof signature - 1];
    if (source->size < sizeof start || source->size > LARGEST_POINTER)
        return true;
    if (!file_read(source, 0, start, sizeof start, err))
        return false;
    return memcmp(start, signature, sizeof start) != 0 ||
           fail(err, ERROR_INPUT,
                "%s is a Git LFS pointer, not the file itself\n"
                "Run `git lfs install` and `git lfs pull` in its repository.",
                source->path);
}

static bool describe(file *source, error *err)
{
    struct stat facts;
    if (fstat(source->descriptor, &facts) != 0)
        return fail_system(err, errno, "read", source->path);
    if (!S_ISREG(facts.st_mode))
        return fail(err, ERROR_INPUT, "%s is %s", source->path,
                    S_ISDIR(facts.st_mode) ? "a folder, not a file" : "not a regular file");
#ifdef __APPLE__
    struct timespec modified = facts.st_mtimespec;
#else
    struct timespec modified = facts.st_mtim;
#endif
    source->size = (uint64_t)facts.st_size;
    source->modified = (int64_t)((uint64_t)modified.tv_sec * 1000000000U + modified.tv_nsec);
    return true;
}

file *file_open(arena *memory, const char *path, error *err)
{
    /* Without O_NONBLOCK, opening a named pipe would wait for ever. */
    file *source = open_with(memory, path, O_RDONLY | O_NONBLOCK, "open", err);
    return source && describe(source, err) && refuse_lfs_pointer(source, err) ? source : NULL;
}

bool file_read(const file *source, uint64_t offset, void *bytes, size_t size, error *err)
{
    for (size_t done = 0; done < size;) {
        if (!progress_check(err))
            return false;
        ssize_t got = pread(source->descriptor, (char *)bytes + done,
                            min_size(size - done, LARGEST_TRANSFER), (off_t)(offset + done));
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            return fail_system(err, errno, "read", source->path);
        if (got == 0)
            return fail(err, ERROR_INPUT, "%s is truncated: it ends before byte %" PRIu64,
                        source->path, offset + size);
        done += (size_t)got;
    }
    return true;
}

static bool has_changed(const void *resource)
{
    const file *opened = resource;
    file now = *opened;
    return opened->descriptor >= 0 && describe(&now, &(error){0}) &&
           (now.size != opened->size || now.modified != opened->modified);
}

bool files_unchanged(const arena *memory, error *err)
{
    const file *changed = arena_find(memory, release_file, has_changed);
    return !changed || fail(err, ERROR_INPUT,
                            "%s changed while it was being read\n"
                            "Wait until it is completely written, and try again.",
                            changed->path);
}

char *file_load(arena *memory, const char *path, size_t *size, error *err)
{
    file *source = file_open(memory, path, err);
    if (!source)
        return NULL;
    char *bytes = source->size < SIZE_MAX ? arena_alloc(memory, source->size + 1, 1) : NULL;
    if (!bytes)
        return no_memory(err);
    *size = source->size;
    return file_read(source, 0, bytes, *size, err) && file_close(source, err) ? bytes : NULL;
}

bool file_resize(file *target, uint64_t size, error *err)
{
    target->size = size;
    return ftruncate(target->descriptor, (off_t)size) == 0 ||
           fail_system(err, errno, "write", target->path);
}

/* Not posix_fallocate, which macOS lacks and glibc may do by writing every block. */
static int allocate(int descriptor, off_t size)
{
#if defined(__linux__)
    return fallocate(descriptor, 0, 0, size);
#elif defined(__APPLE__)
    fstore_t wish = {.fst_flags = F_ALLOCATEALL, .fst_posmode = F_PEOFPOSMODE, .fst_length = size};
    return fcntl(descriptor, F_PREALLOCATE, &wish);
#else
    (void)descriptor;
    (void)size;
    return 0;
#endif
}

/* Where reserving is not supported, the writes themselves report a full disk. */
static bool reserve(file *target, uint64_t size, error *err)
{
    if (size > 0 && allocate(target->descriptor, (off_t)size) == -1 &&
        (errno == ENOSPC || errno == EDQUOT || errno == EFBIG))
        return fail_system(err, errno, "write", target->path);
    return file_resize(target, size, err);
}

file *file_create(arena *memory, const char *path, uint64_t size, error *err)
{
    file *target = open_with(memory, path, O_WRONLY | O_CREAT | O_TRUNC, "create", err);
    return target && reserve(target, size, err) ? target : NULL;
}

file *file_resume(arena *memory, const char *path, error *err)
{
    file *target = open_with(memory, path, O_RDWR | O_CREAT | O_NOFOLLOW, "create", err);
    return target && describe(target, err) ? target : NULL;
}

double file_room(const file *target)
{
#ifdef __APPLE__ /* whose statvfs counts blocks in 32 bits */
    struct statfs disk;
    bool known = fstatfs(target->descriptor, &disk) == 0 && disk.f_blocks > 0;
    return known ? (double)disk.f_bfree * (double)disk.f_bsize : INFINITY;
#else
    struct statvfs disk;
    bool known = fstatvfs(target->descriptor, &disk) == 0 && disk.f_blocks > 0;
    return known ? (double)disk.f_bfree * (double)disk.f_frsize : INFINITY;
#endif
}

bool file_write(const file *target, uint64_t offset, const void *bytes, size_t size, error *err)
{
    for (size_t done = 0; done < size;) {
        ssize_t put = pwrite(target->descriptor, (const char *)bytes + done,
                             min_size(size - done, LARGEST_TRANSFER), (off_t)(offset + done));
        if (put < 0 && errno == EINTR)
            continue;
        if (put <= 0)
            return fail_system(err, put < 0 ? errno : ENOSPC, "write", target->path);
        done += (size_t)put;
    }
    return true;
}

bool file_sync(const file *target, error *err)
{
#ifdef __APPLE__ /* whose fsync leaves the bytes in the drive's own cache */
    if (fcntl(target->descriptor, F_FULLFSYNC) != -1)
        return true;
#endif
    return fsync(target->descriptor) == 0 || errno == EINVAL || errno == ENOTSUP ||
           fail_system(err, errno, "write", target->path);
}

bool file_close(file *target, error *err)
{
    int descriptor = target->descriptor;
    target->descriptor = -1;
    return descriptor < 0 || close(descriptor) == 0 || errno == EINTR ||
           fail_system(err, errno, "write", target->path);
}

bool file_save(const char *path, const void *bytes, size_t size, error *err)
{
    arena memory = {0};
    file *target = file_create(&memory, path, size, err);
    bool ok = target && file_write(target, 0, bytes, size, err) && file_close(target, err);
    arena_free(&memory);
    return ok;
}

bool file_copy(const char *from, const char *to, error *err)
{
    if (path_same(from, to)) /* creating `to` would empty `from` */
        return true;
    arena memory = {0};
    const file *source = file_open(&memory, from, err);
    file *target = source ? file_create(&memory, to, source->size, err) : NULL;
    bool ok = target != NULL;
    char piece[32 * 1024];
    for (uint64_t at = 0; ok && at < source->size; at += sizeof piece) {
        size_t size = min_size(sizeof piece, source->size - at);
        ok = file_read(source, at, piece, size, err) && file_write(target, at, piece, size, err);
    }
    ok = ok && file_close(target, err);
    arena_free(&memory);
    return ok;
}
