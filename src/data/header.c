#include "data/header.h"

#include <string.h>
#include <strings.h>

#include "base/checked.h"

enum { MOST_TITLE_ROWS = 12, MOST_LONE_TITLES = 3, ROWS_SAMPLED = 100 };

typedef struct header_search {
    arena *memory;
    const text_columns *asked;
    table_header best;
    size_t best_score;
    error *err;
} header_search;

static bool is_spaced(const record *row)
{
    for (size_t i = 1; i < row->width; i++) {
        record_field f = row->fields.items[i];
        if (f.quoted || f.raw.length == 0 || f.raw.bytes[0] != ' ')
            return false;
    }
    return row->width > 1;
}

static table_header header_of(header_search *s, const record *row, dialect d, text_cursor body)
{
    d.spaced = is_spaced(row);
    d.one_column = row->fields.count == 1;
    table_header h = {d, .fields = row->fields.count, .line = row->line, .body = body};
    for (size_t i = 0; i < row->width; i++) {
        record_field field = row->fields.items[i];
        field.raw = span_trim(field.raw);
        h.quoted |= field.quoted;
        const char *name = record_field_text(s->memory, field, s->err).bytes;
        if (!name || !array_push(s->memory, &h.names, name))
            no_memory(s->err);
    }
    return h;
}

static bool next_row_fits(header_search *s, const table_header *h)
{
    text_cursor c = h->body;
    record row = {0};
    while (record_next(s->memory, &c, h->dialect, &row, s->err) && row.filled == 0)
        continue;
    return row.filled > 0 && row.fields.count >= h->names.count && row.width <= h->names.count;
}

static bool recurs_below(header_search *s, const table_header *h, size_t column)
{
    const char *name = h->names.items[column];
    text_cursor c = h->body;
    record row = {0};
    for (size_t n = 0; n < ROWS_SAMPLED && record_next(s->memory, &c, h->dialect, &row, s->err);
         n++) {
        if (column < row.width && span_equals(row.fields.items[column].raw, name) &&
            !record_equals(&row, h->names))
            return true;
    }
    return false;
}

/* "How are you today,question" has one usual name too, but is a text and its label. */
static bool looks_like_data(header_search *s, const table_header *h)
{
    for (size_t i = 0; i < h->names.count; i++) {
        const char *name = h->names.items[i];
        size_t words = 1;
        for (const char *c = name; *c; c++)
            words += *c == ' ';
        bool is_number = name[0] != '\0' && name[strspn(name, "0123456789.-")] == '\0';
        if (column_names_text(name, s->asked) ? recurs_below(s, h, i) : is_number || words > 3)
            return true;
    }
    return false;
}

typedef enum rows_above { ABOVE_NONE, ABOVE_SHORTER, ABOVE_AS_FULL } rows_above;

/* 0 unless a name is one for texts. A lone name scores least, since a title may be "Reviews". */
static size_t judge(header_search *s, table_header *h, rows_above above)
{
    size_t known = 0;
    bool has_text = false;
    for (size_t i = 0; i < h->names.count; i++) {
        known += column_name_is_known(h->names.items[i], s->asked);
        has_text |= column_names_text(h->names.items[i], s->asked);
    }
    if (!has_text || h->names.count == 1)
        return has_text;
    bool fits = next_row_fits(s, h);
    bool is_named = s->asked->text && !columns_are_numbered(s->asked);
    if (known < 2 && above != ABOVE_NONE && !fits)
        return 0;
    if (known < 2 && !is_named && (above == ABOVE_AS_FULL || looks_like_data(s, h)))
        return 0;
    h->convincing = known > 1 ? fits || above == ABOVE_NONE : fits && !h->dialect.spaced;
    return 1 + known;
}

static void consider(header_search *s, table_header h, rows_above above)
{
    size_t score = failed(s->err) ? 0 : judge(s, &h, above);
    /* Names ignore punctuation, so "text,," is a lone name with any delimiter. */
    bool splits_more = score > 0 && h.line == s->best.line && h.fields > s->best.fields;
    if (score > s->best_score || (score == s->best_score && splits_more)) {
        s->best = h;
        s->best.recognised = true;
        s->best_score = score;
    }
}

static void search_with(header_search *s, text_cursor c, char delimiter)
{
    dialect d = {delimiter, .quotes = true};
    record row = {0};
    size_t seen = 0;
    size_t fullest = 0; /* of the rows above */
    bool after_blank = false;
    while (seen <= MOST_TITLE_ROWS && record_next(s->memory, &c, d, &row, s->err)) {
        /* Rows above that are as full as this one are data, unless a gap sets them apart. */
        if (row.filled > fullest)
            consider(s, header_of(s, &row, d, c), seen == 0 ? ABOVE_NONE : ABOVE_SHORTER);
        else if (row.filled > 0 && after_blank && (row.filled > 1 || seen <= MOST_LONE_TITLES))
            consider(s, header_of(s, &row, d, c), ABOVE_AS_FULL);
        after_blank = row.filled == 0;
        seen += row.filled > 0;
        text_span first = row.fields.items[0].raw;
        if (first.length == 0 || first.bytes[0] != '#')
            fullest = max_size(fullest, row.filled);
    }
}

/* The first row, as the delimiter splits it that splits the most rows alike. */
static void take_first_row(header_search *s, text_cursor start, const char *delimiters)
{
    size_t best = 0;
    for (; *delimiters; delimiters++) {
        dialect d = {*delimiters, .quotes = *delimiters != '\t'};
        text_cursor c = start;
        table_header h = {0};
        record row = {0};
        size_t score = 1;
        for (size_t n = 0; n < ROWS_SAMPLED && record_next(s->memory, &c, d, &row, s->err); n++) {
            if (row.filled > 0 && h.fields == 0)
                h = header_of(s, &row, d, start);
            score += h.fields > 1 && row.fields.count == h.fields;
        }
        if (score > best) {
            s->best = h;
            s->best.dialect.spaced = s->best.quoted = false;
            best = score;
        }
    }
}

bool header_find(arena *memory, text_span contents, const text_columns *asked, table_header *found,
                 error *err)
{
    text_cursor start = {contents.bytes, contents.bytes + contents.length, 1};
    char delimiters[] = "\t,;|";
    text_cursor second = start;
    text_span first = cursor_take_line(&second);
    bool declared = first.length == 5 && strncasecmp(first.bytes, "sep=", 4) == 0; /* for Excel */
    if (declared) {
        delimiters[0] = first.bytes[4];
        delimiters[1] = '\0';
        start = second;
    }
    header_search s = {memory, asked, .err = err};
    for (const char *d = delimiters; *d; d++)
        search_with(&s, start, *d);
    if (!s.best.recognised)
        take_first_row(&s, start, delimiters);
    /* A lone name shows no delimiter. */
    if (s.best.dialect.one_column && !declared)
        s.best.dialect.delimiter = ',';
    s.best.convincing |= declared;
    *found = s.best;
    return !failed(err);
}
