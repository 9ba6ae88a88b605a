/* For this folder only: what the readers of tables and of JSON share. */
#pragma once

#include "data/columns.h"
#include "json/json.h"

typedef struct sample_reader {
    arena *memory; /* of the result */
    const char *path;
    const text_columns *asked;
    input_list *inputs;
    error *err;
} sample_reader;

/* A table's cell has a `text`, followed by a NUL; JSON has a `value`. Neither if it is missing. */
typedef struct row_cell {
    const char *column;
    text_span text;
    json value;
} row_cell;

typedef struct sample_row {
    const char *unit; /* see text_input */
    size_t number;
    row_cell text, pair, gold;
} sample_row;

/* Copies a row into the result, with its gold if that is wanted. */
bool rows_add(const sample_reader *r, const column_choice *choice, const sample_row *row);

/* The answers in any of SQuAD's shapes: a text, {"text": ...}, or a list of either. */
const gold *rows_answers(const sample_reader *r, json answers);

/* Bytes are NULL for an absent value, and after an error. */
text_span rows_copy_string(const sample_reader *r, json string);

/* table.c. `named_table` if the file's name says that it is one; else it may be lines of text. */
bool table_read(const sample_reader *r, text_span contents, bool named_table);

/* json_rows.c */
bool json_rows_read(const sample_reader *r, text_span contents);
