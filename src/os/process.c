#include "os/process.h"

#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>
#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

const char *process_program(arena *memory)
{
#ifdef __APPLE__
    char link[PATH_MAX];
    uint32_t size = sizeof link;
    if (_NSGetExecutablePath(link, &size) != 0)
        return NULL;
#else
    const char *link = "/proc/self/exe";
#endif
    char resolved[PATH_MAX];
    return realpath(link, resolved) ? arena_strdup(memory, resolved) : NULL;
}

const char *process_home(arena *memory)
{
    struct passwd entry;
    struct passwd *user = NULL;
    char room[4096];
    if (getpwuid_r(getuid(), &entry, room, sizeof room, &user) != 0 || !user)
        return NULL;
    return arena_strdup(memory, user->pw_dir);
}

bool process_default_variable(const char *name, const char *value)
{
    return setenv(name, value, 0) == 0;
}
