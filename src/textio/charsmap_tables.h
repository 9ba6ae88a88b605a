/* A Precompiled normaliser as tables, which are read off tokenizer/charsmap.c. */
#pragma once

#include "textio/walk.h"

/* Letters of one kind have the same size and join clusters alike. Kind 0 is that of marks. */
enum { MOST_KINDS = 32 };

/* Rule 0 keeps a letter. */
typedef struct charsmap_tables {
    int32_t *classes; /* for look_up_letters: a letter's own rule * MOST_KINDS + its kind */

    size_t kinds;
    int32_t sizes[MOST_KINDS]; /* in bytes */
    int32_t bases[MOST_KINDS]; /* what charsmap_is_base says */
    int32_t *joins;            /* [base][before][after], by kind: what charsmap_joins says */

    ARRAY(walk_key) clusters; /* the keys of several letters, with their rules */

    size_t rules;
    int32_t *starts, *counts; /* by rule: its replacement's place in `codes` */
    ARRAY(int32_t) codes;
} charsmap_tables;

bool charsmap_tabulate(const charsmap *source, arena *memory, charsmap_tables *tables, error *err);
