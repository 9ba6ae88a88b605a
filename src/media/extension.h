/* What a file's name says that it holds. */
#pragma once

#include <strings.h>

#include "base/text.h"

/* Whether the path ends in one of them, such as ".wav", in any letter case. */
static inline bool has_extension(const char *path, const char *const *extensions)
{
    const char *dot = strrchr(path, '.');
    for (; dot && *extensions; extensions++) {
        if (strcasecmp(dot, *extensions) == 0)
            return true;
    }
    return false;
}
