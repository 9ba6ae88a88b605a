/* Makes one call of the program go wrong. The linker sends our own code's calls here.
 *
 * FAULT names a kind, and FAULT_AT the call, counted from 1:
 *   kill     the process is killed before that change to a file, or halfway through a write
 *   refuse   that change fails with ENOSPC
 *   full     so does every later one, except for removals
 *   quota    no file can take any bytes, whatever FAULT_AT is
 *   shrink   the file FAULT_FILE loses its second half before that read of it
 *   rewrite  its last quarter is zeroed instead
 *   memory   that allocation of ours, or start of a thread, fails
 *   library  that allocation inside a library fails; not under AddressSanitizer
 *
 * With FAULT_AT=0 nothing goes wrong, and the numbers that are worth trying are listed on standard
 * error. Of allocations, those are the first to come through each chain of callers. */
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef enum kind { NONE, KILL, REFUSE, FULL, QUOTA, SHRINK, REWRITE, MEMORY, LIBRARY, KINDS } kind;

static kind fault;
static long fault_at;
static atomic_long calls;
static _Thread_local bool is_exempt; /* the library's allocation is this file's doing */

/* Declares the system's function as __real_NAME, and starts the one that stands in for it. */
#define WRAP(result, name, ...)        \
    result __real_##name(__VA_ARGS__); \
    result __wrap_##name(__VA_ARGS__); \
    result __wrap_##name(__VA_ARGS__)

__attribute__((constructor)) static void read_settings(void)
{
    static const char *const names[KINDS] = {"",       "kill",    "refuse", "full",   "quota",
                                             "shrink", "rewrite", "memory", "library"};
    const char *name = getenv("FAULT");
    const char *at = getenv("FAULT_AT");
    fault_at = at ? strtol(at, NULL, 10) : 0;
    for (kind k = NONE; name && k < KINDS; k++)
        fault = strcmp(name, names[k]) == 0 ? k : fault;
}

/* The same in every run of this build. */
static uint64_t hash_of_callers(void)
{
    enum { DEPTH = 8 };
    void *frames[DEPTH] = {0};
    int count = backtrace(frames, DEPTH);
    uint64_t hash = 0;
    for (int i = 0; i < count; i++)
        hash = (hash ^ ((uintptr_t)frames[i] - (uintptr_t)&calls)) * 0x9E3779B97F4A7C15U;
    return hash >> 24;
}

static void list(long number)
{
    enum { SLOTS = 1 << 24 };
    static atomic_bool seen[SLOTS];
    is_exempt = true;
    uint64_t callers = fault < MEMORY ? (uint64_t)number : hash_of_callers();
    if (!atomic_exchange(&seen[callers % SLOTS], true))
        fprintf(stderr, "fault at %ld through %" PRIx64 "\n", number, callers);
    is_exempt = false;
}

static bool is_due(void)
{
    long number = atomic_fetch_add(&calls, 1) + 1;
    if (fault_at == 0)
        list(number);
    return number == fault_at || (fault == FULL && fault_at > 0 && number > fault_at);
}

/* Changes to files */

static bool is_refused(void)
{
    if (fault < KILL || fault > FULL || !is_due())
        return false;
    if (fault == KILL)
        raise(SIGKILL);
    errno = ENOSPC;
    return true;
}

static void before_removal(void)
{
    if (fault == KILL)
        is_refused();
}

WRAP(int, open64, const char *path, int flags, mode_t mode)
{
    return flags & O_CREAT && is_refused() ? -1 : __real_open64(path, flags, mode);
}

WRAP(ssize_t, pwrite64, int descriptor, const void *bytes, size_t size, off_t offset)
{
    __real_pwrite64(descriptor, bytes, size / 2, offset);
    return is_refused() ? -1 : __real_pwrite64(descriptor, bytes, size, offset);
}

WRAP(int, fallocate64, int descriptor, int mode, off_t offset, off_t size)
{
    errno = ENOSPC;
    return fault == QUOTA || is_refused() ? -1 : __real_fallocate64(descriptor, mode, offset, size);
}

WRAP(int, ftruncate64, int descriptor, off_t size)
{
    return is_refused() ? -1 : __real_ftruncate64(descriptor, size);
}

WRAP(int, fsync, int descriptor)
{
    return is_refused() ? -1 : __real_fsync(descriptor);
}

/* A network's file system may report a full disk only here. */
WRAP(int, close, int descriptor)
{
    bool wrote = (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY;
    int result = __real_close(descriptor);
    return wrote && is_refused() ? -1 : result;
}

WRAP(int, mkdir, const char *path, mode_t mode)
{
    return access(path, F_OK) != 0 && is_refused() ? -1 : __real_mkdir(path, mode);
}

WRAP(int, rename, const char *from, const char *to)
{
    return is_refused() ? -1 : __real_rename(from, to);
}

WRAP(int, symlink, const char *target, const char *path)
{
    return is_refused() ? -1 : __real_symlink(target, path);
}

WRAP(int, rmdir, const char *path)
{
    before_removal();
    return __real_rmdir(path);
}

WRAP(int, unlink, const char *path)
{
    before_removal();
    return __real_unlink(path);
}

WRAP(int, remove, const char *path)
{
    before_removal();
    return __real_remove(path);
}

/* A source that changes */

static void spoil_if_due(int descriptor, const char *path)
{
    struct stat opened;
    struct stat named;
    if (!path || fstat(descriptor, &opened) != 0 || stat(path, &named) != 0 ||
        opened.st_ino != named.st_ino || !is_due())
        return;
    off_t kept = fault == SHRINK ? named.st_size / 2 : named.st_size / 4 * 3;
    if (truncate(path, kept) != 0 || (fault == REWRITE && truncate(path, named.st_size) != 0))
        abort();
}

WRAP(ssize_t, pread64, int descriptor, void *bytes, size_t size, off_t offset)
{
    if (fault == SHRINK || fault == REWRITE)
        spoil_if_due(descriptor, getenv("FAULT_FILE"));
    return __real_pread64(descriptor, bytes, size, offset);
}

/* Memory */

static bool runs_out(kind whose)
{
    if (fault != whose || is_exempt || !is_due())
        return false;
    errno = ENOMEM;
    return true;
}

WRAP(void *, malloc, size_t size)
{
    return runs_out(MEMORY) ? NULL : __real_malloc(size);
}

WRAP(void *, realloc, void *old, size_t size)
{
    return runs_out(MEMORY) ? NULL : __real_realloc(old, size);
}

WRAP(void *, aligned_alloc, size_t alignment, size_t size)
{
    return runs_out(MEMORY) ? NULL : __real_aligned_alloc(alignment, size);
}

WRAP(char *, strdup, const char *text)
{
    return runs_out(MEMORY) ? NULL : __real_strdup(text);
}

WRAP(void *, mmap64, void *at, size_t size, int protection, int flags, int descriptor, off_t offset)
{
    return runs_out(MEMORY) ? MAP_FAILED
                            : __real_mmap64(at, size, protection, flags, descriptor, offset);
}

WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
     void *argument)
{
    return runs_out(MEMORY) ? EAGAIN : __real_pthread_create(thread, attributes, run, argument);
}

#ifdef OXP_SANITIZED

WRAP(void *, calloc, size_t count, size_t size)
{
    return runs_out(MEMORY) ? NULL : __real_calloc(count, size);
}

#else

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);

/* The arenas' allocations are not to be counted as a library's. */
WRAP(void *, calloc, size_t count, size_t size)
{
    return runs_out(MEMORY) ? NULL : __libc_calloc(count, size);
}

/* These take the place of the C library's, for every library in the process. */
#define REPLACE(name, ...)                                                               \
    __attribute__((visibility("default"))) void *any_##name(__VA_ARGS__) __asm__(#name); \
    void *any_##name(__VA_ARGS__)

REPLACE(malloc, size_t size)
{
    return runs_out(LIBRARY) ? NULL : __libc_malloc(size);
}

REPLACE(calloc, size_t count, size_t size)
{
    return runs_out(LIBRARY) ? NULL : __libc_calloc(count, size);
}

REPLACE(realloc, void *old, size_t size)
{
    return runs_out(LIBRARY) ? NULL : __libc_realloc(old, size);
}

#endif
