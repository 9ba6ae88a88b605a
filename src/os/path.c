#include "os/path.h"

#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"

char *path_join(arena *memory, const char *folder, const char *name)
{
    /* A slash after an empty folder would lead to the root. */
    bool slash = *folder && !text_ends_with(folder, "/");
    return arena_printf(memory, "%s%s%s", folder, slash ? "/" : "", name);
}

char *path_parent(arena *memory, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return arena_strdup(memory, ".");
    return arena_strndup(memory, path, slash == path ? 1 : (size_t)(slash - path));
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool path_stays_inside(const char *name)
{
    if (strchr(name, '\\'))
        return false;
    for (;;) {
        size_t length = strcspn(name, "/");
        if (length <= 2 && strspn(name, ".") == length)
            return false;
        if (name[length] == '\0')
            return true;
        name += length + 1;
    }
}

bool path_is_file(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode);
}

bool path_is_folder(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
}

bool path_same(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool path_is_missing(const char *path)
{
    return access(path, F_OK) != 0 && (errno == ENOENT || errno == ENAMETOOLONG);
}

double path_age(const char *path)
{
    struct stat facts;
    bool is_file = stat(path, &facts) == 0 && S_ISREG(facts.st_mode);
    return is_file ? difftime(time(NULL), facts.st_mtime) : INFINITY;
}

bool path_rename(const char *from, const char *to, error *err)
{
    return rename(from, to) == 0 || fail_system(err, errno, "create", to);
}

void path_remove(const char *path)
{
    unlink(path);
}

bool path_link(const char *target, const char *path)
{
    return symlink(target, path) == 0;
}

static bool create_one(const char *path, error *err)
{
    if (mkdir(path, 0777) == 0)
        return true;
    int code = errno;
    if (path_is_folder(path))
        return true;
    if (code == EEXIST)
        return fail(err, ERROR_IO, "cannot create the folder %s: a file has that name", path);
    return fail_system(err, code, "create the folder", path);
}

bool folder_create(const char *path, error *err)
{
    if (path_is_folder(path))
        return true;
    char *partial = strdup(path);
    if (!partial)
        return fail_memory(err);
    bool ok = true;
    for (char *slash = strchr(partial + (*partial == '/'), '/'); ok && slash;
         slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        ok = create_one(partial, err);
        *slash = '/';
    }
    free(partial);
    return ok && create_one(path, err);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

bool folder_create_above(arena *memory, const char *path, error *err)
{
    const char *parent = path_parent(memory, path);
    return parent ? folder_create(parent, err) : fail_memory(err);
}

bool folder_list(arena *memory, const char *path, string_list *names, error *err)
{
    DIR *folder = opendir(path);
    if (!folder)
        return fail_system(err, errno, "list", path);
    *names = (string_list){0};
    bool ok = true;
    for (struct dirent *entry = readdir(folder); ok && entry; entry = readdir(folder)) {
        if (text_in(entry->d_name, TEXTS(".", "..")))
            continue;
        const char *name = arena_strdup(memory, entry->d_name);
        ok = name && array_push(memory, names, name);
    }
    closedir(folder);
    if (names->count > 0)
        qsort(names->items, names->count, sizeof *names->items, compare_names);
    return ok || fail_memory(err);
}

static int remove_entry(const char *path, const struct stat *facts, int type, struct FTW *place)
{
    (void)facts;
    (void)type;
    if (place->level > 0)
        remove(path);
    return 0;
}

void folder_empty(const char *path)
{
    enum { OPEN_FOLDERS = 8 };
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

void folder_remove(const char *path)
{
    folder_empty(path);
    remove(path);
}

char *path_resolve_strictly(arena *memory, const char *path, const char **reason)
{
    char *resolved = realpath(path, NULL);
    if (!resolved) {
        *reason = strerror(errno);
        return NULL;
    }
    char *kept = arena_strdup(memory, resolved);
    free(resolved);
    return kept;
}

char *path_resolve(arena *memory, const char *path)
{
    const char *reason = NULL;
    char *resolved = path_resolve_strictly(memory, path, &reason);
    return reason ? arena_strdup(memory, path) : resolved;
}
