/* Normalisers. Whatever tokenizer.json nests becomes one flat list of steps. */
#pragma once

#include "tokenizer/charsmap.h"
#include "tokenizer/pattern.h"

typedef struct normalizer_step {
    /* Changes the letters in place, or points `text` at new ones. False when memory runs out. */
    bool (*apply)(const struct normalizer_step *step, arena *scratch, letters *text);
    uint32_t option;
    letters content;         /* what it puts into the text */
    const pattern *replaced; /* if set, `content` replaces its matches, and there is no `apply` */
    const char *source;      /* that pattern as the file spells it */
    bool regex;              /* or else it is a plain string */
    const charsmap *table;
} normalizer_step;

/* Start from {0}, which changes nothing. */
typedef ARRAY(normalizer_step) normalizer;

bool normalizer_read(arena *memory, normalizer *steps, json stage, error *err);

typedef enum normalizer_action {
    NORMALIZER_BY_LETTER, /* what becomes of a letter does not depend on the others */
    NORMALIZER_FORM,      /* `option` is a unicode_form */
    NORMALIZER_STRIP,     /* `option` has the sides */
    NORMALIZER_PREPEND,
    NORMALIZER_REPLACE,
    NORMALIZER_PRECOMPILED,
} normalizer_action;

enum { STRIP_LEFT = 1, STRIP_RIGHT = 2 };

normalizer_action normalizer_step_action(const normalizer_step *step);

/* What tokenizer.json calls it; NULL for NORMALIZER_BY_LETTER. */
const char *normalizer_step_name(const normalizer_step *step);

bool normalizer_apply(const normalizer *steps, arena *scratch, letters *text, error *err);
