/* Samples from CSV, TSV and lines of text. */
#include <string.h>

#include "data/header.h"
#include "data/rows.h"

typedef struct table {
    const sample_reader *reader;
    arena *scratch;
    table_header header;
    column_choice choice;
} table;

/* What reading the body in one dialect would give. */
typedef struct survey {
    size_t rows;
    size_t bad_line;    /* the first row that does not fit; 0 if all do */
    size_t broken_line; /* the first row with a quoted line break */
    bool bare_marks;    /* a field that is not quoted holds a quotation mark */
    error problem;
} survey;

static bool check_quotes(const table *t, const record *row, error *err)
{
    const char *fault = row->fault == RECORD_UNCLOSED
                            ? "a quotation mark opens a field and nothing closes it"
                            : "more follows the quotation mark that closes a field";
    return row->fault == RECORD_SOUND || fail(err, ERROR_INPUT,
                                              "%s, line %zu: %s\nPut the whole field in quotation "
                                              "marks, and double each one inside it.",
                                              t->reader->path, row->line, fault);
}

/* Blank fields at the end are no fault if the header or the first row has them too. */
static bool check_width(const table *t, const record *row, size_t first_count, error *err)
{
    const table_header *h = &t->header;
    size_t count = row->fields.count;
    size_t wanted = h->recognised ? h->names.count : h->fields;
    const char *model = h->recognised ? "the header on line" : "line";
    record_field first = row->fields.items[0];
    text_span inner = span_trim(first.raw);
    if (h->dialect.one_column && !first.quoted && memchr(inner.bytes, '\t', inner.length))
        return fail(err, ERROR_INPUT,
                    "%s, line %zu has a tab, but %s %zu has one column\nName every column, or put "
                    "the text in quotation marks.",
                    t->reader->path, row->line, model, h->line);
    if (count < wanted)
        return fail(err, ERROR_INPUT,
                    "%s, line %zu has %zu field%s, but %s %zu has %zu\nAdd what is missing, or put "
                    "a text with a line break in quotation marks.",
                    t->reader->path, row->line, count, count == 1 ? "" : "s", model, h->line,
                    wanted);
    if (row->width > wanted || (count > h->fields && count != first_count))
        return fail(err, ERROR_INPUT,
                    "%s, line %zu has %zu fields, but %s %zu has %zu\nPut a text that holds the "
                    "separator in quotation marks.",
                    t->reader->path, row->line, count, model, h->line, wanted);
    return true;
}

static survey survey_body(const table *t, dialect d)
{
    survey s = {0};
    text_cursor c = t->header.body;
    record row = {0};
    size_t first_count = 0;
    while (s.bad_line == 0 && record_next(t->scratch, &c, d, &row, t->reader->err)) {
        if (row.filled == 0)
            continue;
        if (s.rows++ == 0)
            first_count = row.fields.count;
        if (!check_quotes(t, &row, &s.problem) || !check_width(t, &row, first_count, &s.problem))
            s.bad_line = row.line;
        if (s.broken_line == 0 && c.line > row.line + 1)
            s.broken_line = row.line;
        for (size_t i = 0; i < row.fields.count; i++) {
            record_field f = row.fields.items[i];
            s.bare_marks |= !f.quoted && memchr(f.raw.bytes, '"', f.raw.length);
        }
    }
    return s;
}

/* Spreadsheets quote the fields of a TSV, and each that holds a mark; data sets never quote. */
static bool settle_quoting(table *t)
{
    const sample_reader *r = t->reader;
    dialect *d = &t->header.dialect;
    d->quotes = true;
    survey s = survey_body(t, *d);
    if (d->delimiter == '\t' && !t->header.quoted &&
        (s.bad_line || s.bare_marks || s.broken_line)) {
        survey plain = survey_body(t, (dialect){'\t', .spaced = d->spaced});
        if (!plain.bad_line && !s.bad_line && !s.bare_marks)
            return fail(r->err, ERROR_INPUT,
                        "%s, line %zu: a quotation mark may be text, or may open a field of "
                        "several lines\nSave the table as CSV or JSON Lines, where that is clear.",
                        r->path, s.broken_line);
        d->quotes = plain.bad_line && (!s.bad_line || s.bad_line >= plain.bad_line);
        s = d->quotes ? s : plain;
    }
    if (s.bad_line && !failed(r->err))
        *r->err = s.problem;
    return !failed(r->err);
}

/* Files that were joined end to end hold their header more than once. */
static bool repeats_header(const table *t, const record *row)
{
    return t->header.recognised && t->header.names.count > 1 && record_equals(row, t->header.names);
}

static row_cell cell_at(const table *t, arena *memory, const record *row, size_t column)
{
    if (column == NO_COLUMN)
        return (row_cell){0};
    return (row_cell){t->header.names.items[column],
                      record_field_text(memory, row->fields.items[column], t->reader->err)};
}

/* "3,5" is a number between semicolons or under "score"; elsewhere it may be two classes. */
static void mend_decimal_comma(const table *t, row_cell *label)
{
    if (!label->text.bytes || t->choice.answers || column_names_match(label->column, "labels") ||
        (t->header.dialect.delimiter != ';' && !column_names_score(label->column)))
        return;
    char *at = (char *)label->text.bytes;
    at += strspn(at, " +-");
    size_t digits = strspn(at, "0123456789");
    if (digits > 0 && at[digits] == ',' &&
        at[digits + 1 + strspn(at + digits + 1, "0123456789 eE+-")] == '\0')
        at[digits] = '.';
}

static bool read_body(const table *t)
{
    const sample_reader *r = t->reader;
    text_cursor c = t->header.body;
    record fields = {0};
    while (!failed(r->err) && record_next(t->scratch, &c, t->header.dialect, &fields, r->err)) {
        if (fields.filled == 0 || repeats_header(t, &fields))
            continue;
        arena cells = {0};
        sample_row row = {"line", fields.line};
        row.text = cell_at(t, &cells, &fields, t->choice.text);
        row.pair = cell_at(t, &cells, &fields, t->choice.pair);
        row.gold = cell_at(t, &cells, &fields, t->choice.gold);
        mend_decimal_comma(t, &row.gold);
        if (!failed(r->err))
            rows_add(r, &t->choice, &row);
        arena_free(&cells);
    }
    return !failed(r->err);
}

static bool number_columns(table *t)
{
    t->header.names.count = 0;
    for (size_t i = 0; i < t->header.fields; i++) {
        const char *name = arena_printf(t->scratch, "column %zu", i + 1);
        if (!name || !array_push(t->scratch, &t->header.names, name))
            return fail_memory(t->reader->err);
    }
    return true;
}

static bool read_table(table *t)
{
    const sample_reader *r = t->reader;
    const table_header *h = &t->header;
    const char *where = arena_printf(t->scratch, "%s, line %zu", r->path, h->line);
    if (!where)
        return fail_memory(r->err);
    if (h->fields > MOST_COLUMNS)
        return fail(r->err, ERROR_UNSUPPORTED, "%s has more than the limit of %d columns", where,
                    MOST_COLUMNS);
    bool numbered = columns_are_numbered(r->asked);
    if (!h->recognised && !numbered && !r->asked->text && h->fields == 1)
        return fail(r->err, ERROR_INPUT,
                    "%s: \"%.60s\" may be a header or a text\nName the column with --text-column, "
                    "or rename the file to .txt if each line is a text.",
                    where, h->names.items[0]);
    if (!h->recognised && numbered && !number_columns(t))
        return false;
    if (!columns_choose(h->names, r->asked, where, &t->choice, r->err))
        return false;
    if (!h->recognised && !numbered)
        return fail(r->err, ERROR_INPUT,
                    "%s may be a header or a row of data\nName the column with --text-column. If "
                    "the table has no header, give the column's number from 1.",
                    where);
    return settle_quoting(t) && read_body(t);
}

static bool read_lines(const sample_reader *r, text_span contents)
{
    const char *each = r->asked->names_files ? "file" : "text";
    if (r->asked->wants_gold)
        return fail(r->err, ERROR_INPUT,
                    "%s has no labels, only a %s on each line\nUse a table with the columns "
                    "\"%s\" and \"%s\".",
                    r->path, each, each, r->asked->wants_transcripts ? "transcript" : "label");
    text_cursor c = {contents.bytes, contents.bytes + contents.length, 1};
    const column_choice choice = {0, NO_COLUMN, NO_COLUMN};
    while (c.at < c.end && !failed(r->err)) {
        sample_row row = {"line", c.line};
        row.text.text = cursor_take_line(&c);
        if (span_trim(row.text.text).length > 0)
            rows_add(r, &choice, &row);
    }
    return !failed(r->err);
}

/* Of a file whose name does not say. Read as lines, a table would feed its labels to the model. The
 * names that were asked for may be meant for another file of the same command. */
static bool looks_like_table(const table *t)
{
    const table_header *h = &t->header;
    const text_columns *asked = t->reader->asked;
    if (h->convincing || (h->recognised && asked->text))
        return true;
    bool tabbed = h->dialect.delimiter == '\t';
    if (h->recognised || h->names.count < 2 || h->names.items[0][0] == '\0' ||
        !(tabbed || asked->text))
        return false;
    survey s = survey_body(t, h->dialect);
    return columns_are_numbered(asked) || (s.rows > 1 && s.bad_line == 0);
}

bool table_read(const sample_reader *r, text_span contents, bool named_table)
{
    arena scratch = {0};
    table t = {r, &scratch};
    bool ok = header_find(&scratch, contents, r->asked, &t.header, r->err);
    if (ok && t.header.fields > 0)
        ok = named_table || looks_like_table(&t) ? read_table(&t) : read_lines(r, contents);
    arena_free(&scratch);
    return ok;
}
