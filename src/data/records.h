/* For this folder only: splitting text into lines, and into the records and fields of CSV. Nothing
 * is copied, so a file can be tried in several dialects. */
#pragma once

#include "tokenizer/tokenizer.h"

typedef struct text_cursor {
    const char *at, *end;
    size_t line; /* of `at`, from 1 */
} text_cursor;

typedef struct dialect {
    char delimiter;
    bool quotes;     /* else quotation marks are text */
    bool spaced;     /* spaces after a delimiter are not part of the field */
    bool one_column; /* delimiters outside quotation marks are text */
} dialect;

typedef struct record_field {
    text_span raw; /* inside any quotation marks, whose doubling is still there */
    bool quoted;
} record_field;

typedef enum record_fault {
    RECORD_SOUND,
    RECORD_UNCLOSED,   /* a quoted field has no end */
    RECORD_STRAY_TEXT, /* more follows its closing mark */
} record_fault;

/* Spreadsheets stop at 16,384. The rest of a longer record becomes one more field. */
enum { MOST_COLUMNS = 65536 };

typedef struct record {
    ARRAY(record_field) fields; /* reused by the next record */
    size_t line;
    size_t filled;      /* how many fields are not blank */
    size_t width;       /* the fields up to the last of those */
    record_fault fault; /* the faulty field was taken as plain text */
} record;

/* Without spaces, no-break spaces, tabs and line ends at either end. */
text_span span_trim(text_span text);

/* Whether the text, trimmed and without a byte order mark, is exactly that. */
bool span_equals(text_span text, const char *wanted);

/* Whether the record starts with those fields, as span_equals sees them. */
bool record_equals(const record *row, string_list fields);

/* Takes the next line, whichever of LF, CRLF and CR ends it. */
text_span cursor_take_line(text_cursor *c);

/* False at the end of the text, and when memory runs out. */
bool record_next(arena *memory, text_cursor *c, dialect d, record *out, error *err);

/* A copy without the doubling of quotation marks, followed by a NUL. */
text_span record_field_text(arena *memory, record_field field, error *err);
