/* What the environment says about the hub, read as the Python clients read it. */
#pragma once

#include "base/arena.h"

typedef struct hub_settings {
    const char *endpoint;            /* without a slash at the end */
    const char *cache;               /* the folder that holds every repository */
    const char *token;               /* NULL if there is none; never part of a message */
    const char *ca_file, *ca_folder; /* NULL for the system's */
    const char *offline;             /* the variable that turned offline mode on, or NULL */
    bool no_symlinks;
    double lookup_timeout, download_timeout; /* seconds of silence; may be huge */
} hub_settings;

bool hub_settings_read(arena *memory, hub_settings *settings, error *err);

/* The endpoint alone; NULL when memory runs out. */
const char *settings_endpoint(arena *memory);
