/* Python's pickle format, protocols 2 to 5, as inert data. Nothing is imported and nothing is
 * called: a call becomes a record of its name and arguments. */
#pragma once

#include "os/file.h"

typedef enum pickle_kind {
    PICKLE_NONE,
    PICKLE_INTEGER, /* booleans too */
    PICKLE_OTHER,   /* floats, bytes, sets, huge integers, long text or text with a NUL: not kept */
    PICKLE_TEXT,
    PICKLE_LIST,       /* tuples too */
    PICKLE_DICT,       /* OrderedDict too; its items are a key, a value, a key, ... */
    PICKLE_GLOBAL,     /* its text is "module.name" */
    PICKLE_CALL,       /* its text names the global, and its items are the arguments */
    PICKLE_PERSISTENT, /* its items are those of the id */
} pickle_kind;

/* Values are shared and can contain themselves, so never walk them without a bound. */
typedef struct pickled {
    pickle_kind kind;
    int64_t integer;
    const char *text; /* "" where it has none */
    ARRAY(struct pickled *) items;
} pickled;

typedef struct pickle_input {
    const file *source;
    uint64_t offset, end;        /* reading moves `offset` past the pickle */
    const char *const *allowed;  /* the globals that may appear; ends with NULL */
    const char *refused;         /* the first that was not allowed, which ended the reading */
    bool refused_at_root;        /* it was the outermost object's class */
    ARRAY(pickled *) persistent; /* every persistent id so far */
} pickle_input;

/* NULL on failure. A refused global sets no error, so that the caller can explain it. */
const pickled *pickle_read(pickle_input *in, arena *memory, error *err);

/* These give a PICKLE_NONE, never NULL, when there is no such item. */
const pickled *pickle_at(const pickled *container, size_t index);
const pickled *pickle_get(const pickled *dict, const char *key);
