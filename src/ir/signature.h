/* The user's choices about a graph's inputs, outputs and axes. A name that the graph lacks is an
 * ERROR_USAGE that lists those it has. */
#pragma once

#include "ir/graph.h"

typedef struct renaming {
    const char *from, *to;
} renaming;

typedef struct fixed_axis {
    const char *axis;
    int64_t size;
} fixed_axis;

/* Start from {0}, which changes nothing. All names are the original ones. */
typedef struct signature {
    string_list inputs, outputs; /* in the order wanted; empty for the usual ones */
    ARRAY(renaming) renamings;
    ARRAY(fixed_axis) fixed;
} signature;

/* As users type them, each a list parted by commas, or NULL: "a,b", "a,b", "old=new", "axis=512".
 * The first, second and fourth may use the new names. */
bool signature_parse(signature *s, arena *memory, const char *inputs, const char *outputs,
                     const char *renamings, const char *fixed, error *err);

/* 0 if the axis is free. */
int64_t signature_fixed_size(const signature *s, const char *axis);

/* Whether it leaves none of the inputs' axes free. */
bool signature_fixes_all(const signature *s, const model *m);

/* Drops the outputs that are not wanted. Their nodes die in the next pass. */
bool signature_choose_outputs(const signature *s, model *m, error *err);

/* Fixes and renames. This comes after every pass, since passes tell axes apart by their symbols.
 * The model's metadata records the original names, so that `run` still knows what to feed it. */
bool signature_finish(const signature *s, model *m, error *err);

/* Whether an entry of the metadata is such a record. */
bool signature_is_record(const property *entry);

/* What an input or output was called before signature_finish. `m` may be NULL. */
const char *signature_original_name(const model *m, const char *name);
