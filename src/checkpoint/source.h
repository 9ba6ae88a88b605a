/* Where a checkpoint's files are: a folder, or a snapshot of the hub that fills on demand. */
#pragma once

#include "base/map.h"
#include "base/progress.h"
#include "json/json.h"

/* Lives in its arena. Errors go to `err`, which must outlive it. */
typedef struct source {
    arena *memory;
    error *err;
    const char *label;  /* how messages and reports name it */
    const char *home;   /* the folder that was named, or the snapshot's */
    const char *folder; /* `home`, until source_gather_tokenizer finds the tokenizer elsewhere */
    const char *revision, *commit; /* NULL for a folder */
    struct hub_snapshot *hub;
    string_list side_files; /* what was used besides the weights, and belongs beside the graphs */
    const progress *listener;
    map borrowed; /* from the name of a file to the source that supplies it */

    /* See layout.h. */
    bool discovered;
    const char *encoder;     /* the subfolder with the config, weights and tokenizer, or NULL */
    struct adapter *adapter; /* NULL for a whole model */
} source;

/* `name` is a folder if one exists; otherwise a hub id or URL. */
source *source_open(arena *memory, const char *name, const progress *listener, error *err);

/* The path of a file, fetched if need be. NULL if there is none, or on failure. */
const char *source_find(source *s, const char *name);

/* The same for a name that the file at `list` gave, which links may not lead astray. */
const char *source_find_listed(source *s, const char *name, const char *list);

/* Records that a file which is needed is not there. `hint` is the way out, unless the cause is
 * that the hub could not be asked. Always false. */
bool source_lacks(source *s, const char *name, const char *hint);

/* As source_find, and notes the file in `side_files`. */
const char *source_side_file(source *s, const char *name);

/* As source_side_file, but from now on the file of that name is `lender`'s. */
const char *source_borrow(source *s, source *lender, const char *name);

/* A side file's contents; absent if there is no such file. */
json source_stored_json(source *s, const char *name);

/* The same, except that config.json is the model's, however it is laid out: see layout.h. */
json source_json(source *s, const char *name);

/* Fetches the tokenizer's files as side files; an adapter without a vocabulary takes its base's.
 * False if they hold no vocabulary, or on failure. */
bool source_gather_tokenizer(source *s);
