/* For this folder only: which columns, or keys, of a file of samples hold what. Names match
 * whatever their letter case, spaces and punctuation. */
#pragma once

#include "data/inputs.h"

#define NO_COLUMN SIZE_MAX

typedef struct column_choice {
    size_t text, pair, gold; /* NO_COLUMN for none; `gold` is looked for only if it is wanted */
    bool pair_optional;      /* a row may leave it out */
    bool words;              /* the text may be a list of words, whose gold is their tags */
    bool answers;            /* the gold is the answers to a question */
} column_choice;

bool column_names_match(const char *a, const char *b);

/* Whether the name is a usual or a requested one: for texts, and for any column. */
bool column_names_text(const char *name, const text_columns *asked);
bool column_name_is_known(const char *name, const text_columns *asked);

/* Whether the name says that the column holds a quantity, and not classes. */
bool column_names_score(const char *name);

/* Whether the texts are asked for by position, as in a table without a header. */
bool columns_are_numbered(const text_columns *asked);

/* `where` starts each error: "a.csv, line 1". */
bool columns_choose(string_list names, const text_columns *asked, const char *where,
                    column_choice *choice, error *err);
