#include "os/loader.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* ISO C has no cast between pointers to data and to functions. */
typedef union address {
    void *data;
    loaded_function *function;
} address;

void *loader_open(const char *path, const char **reason)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        *reason = dlerror();
    return library;
}

loaded_function *loader_find(void *library, const char *name)
{
    return (address){.data = dlsym(library, name)}.function;
}

const char *loader_origin(loaded_function *function)
{
    Dl_info place = {0};
    return dladdr((address){.function = function}.data, &place) ? place.dli_fname : NULL;
}

bool loader_is_safe_to_ask(void)
{
#ifdef __APPLE__ /* whose loader tries the current directory for any bare name */
    return false;
#else
    const char *list = getenv("LD_LIBRARY_PATH");
    if (!list || !*list)
        return true;
    /* An empty entry means the current directory. */
    while (*list == '/') {
        list += strcspn(list, ":;");
        if (*list++ == '\0')
            return true;
    }
    return false;
#endif
}
