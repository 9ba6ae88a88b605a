/* For this folder only: finding a table's delimiter and header. */
#pragma once

#include "data/columns.h"
#include "data/records.h"

typedef struct table_header {
    dialect dialect;
    string_list names; /* up to the last one that is not blank */
    size_t fields;     /* with the blank ones after them */
    size_t line;
    text_cursor body;
    bool recognised; /* else `names` is just the first row, which the body includes */
    bool quoted;     /* some name is */
    bool convincing; /* it cannot well be a line of prose */
} table_header;

/* Takes the row near the top that has the most usual names, if only titles stand above it. */
bool header_find(arena *memory, text_span contents, const text_columns *asked, table_header *found,
                 error *err);
