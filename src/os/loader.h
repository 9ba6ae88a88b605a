/* Loading shared libraries while the program runs. */
#pragma once

#include <stdbool.h>

/* The library stays loaded for good. On failure gives NULL and sets `*reason`, which lasts until
 * this thread's next call. */
void *loader_open(const char *path, const char **reason);

/* Cast it to its real type before calling it. */
typedef void loaded_function(void);

/* NULL if the library has none of that name. */
loaded_function *loader_find(void *library, const char *name);

/* The file that a function came from; NULL if it cannot be told. */
const char *loader_origin(loaded_function *function);

/* Whether loader_open can be given a bare name without looking in the current directory. */
bool loader_is_safe_to_ask(void);
