#include "data/records.h"

#include <string.h>

#include "base/progress.h"

/* The length of the space that starts at `at`; 0 if there is none. */
static size_t space_at(const char *at, size_t left)
{
    if (left >= 2 && memcmp(at, "\xC2\xA0", 2) == 0)
        return 2;
    return left > 0 && (*at == ' ' || *at == '\t' || *at == '\r' || *at == '\n');
}

text_span span_trim(text_span text)
{
    for (size_t n = 0; (n = space_at(text.bytes, text.length)) > 0;)
        text = (text_span){text.bytes + n, text.length - n};
    while (text.length > 0) {
        const char *end = text.bytes + text.length;
        size_t n = text.length >= 2 && space_at(end - 2, 2) == 2 ? 2 : space_at(end - 1, 1);
        if (n == 0)
            break;
        text.length -= n;
    }
    return text;
}

bool span_equals(text_span text, const char *wanted)
{
    if (text.length >= 3 && memcmp(text.bytes, "\xEF\xBB\xBF", 3) == 0)
        text = (text_span){text.bytes + 3, text.length - 3};
    text = span_trim(text);
    return text.length == strlen(wanted) && memcmp(text.bytes, wanted, text.length) == 0;
}

bool record_equals(const record *row, string_list fields)
{
    for (size_t i = 0; i < fields.count; i++) {
        if (i == row->fields.count || !span_equals(row->fields.items[i].raw, fields.items[i]))
            return false;
    }
    return true;
}

static bool at_line_end(const text_cursor *c)
{
    return c->at == c->end || *c->at == '\n' || *c->at == '\r';
}

static void pass_line_end(text_cursor *c)
{
    if (c->at < c->end && *c->at++ == '\r' && c->at < c->end && *c->at == '\n')
        c->at++;
    c->line++;
}

text_span cursor_take_line(text_cursor *c)
{
    const char *start = c->at;
    while (!at_line_end(c))
        c->at++;
    text_span line = {start, (size_t)(c->at - start)};
    pass_line_end(c);
    return line;
}

static void pass_spaces(text_cursor *c)
{
    while (c->at < c->end && *c->at == ' ')
        c->at++;
}

/* From the opening mark to the end of the field. */
static record_fault take_quoted(text_cursor *c, dialect d, record_field *field)
{
    size_t first_line = c->line;
    const char *start = ++c->at;
    while (c->at < c->end && (*c->at != '"' || (c->end - c->at > 1 && c->at[1] == '"'))) {
        if (at_line_end(c))
            pass_line_end(c);
        else
            c->at += *c->at == '"' ? 2 : 1;
    }
    if (c->at == c->end)
        return RECORD_UNCLOSED;
    *field = (record_field){{start, (size_t)(c->at++ - start)}, true};
    pass_spaces(c);
    if (at_line_end(c) || *c->at == d.delimiter)
        return RECORD_SOUND;
    return c->line == first_line ? RECORD_STRAY_TEXT : RECORD_UNCLOSED;
}

static record_field take_field(text_cursor *c, dialect d, record *out)
{
    if (d.spaced && out->fields.count > 0)
        pass_spaces(c);
    if (d.quotes && c->at < c->end && *c->at == '"') {
        text_cursor after = *c;
        record_field field = {0};
        record_fault fault = take_quoted(&after, d, &field);
        if (fault == RECORD_SOUND) {
            *c = after;
            return field;
        }
        if (out->fault == RECORD_SOUND && (fault == RECORD_UNCLOSED || !d.one_column))
            out->fault = fault;
    }
    const char *start = c->at;
    while (!at_line_end(c) && (*c->at != d.delimiter || d.one_column))
        c->at++;
    return (record_field){{start, (size_t)(c->at - start)}, false};
}

bool record_next(arena *memory, text_cursor *c, dialect d, record *out, error *err)
{
    if (c->at == c->end || !progress_check(err))
        return false;
    *out = (record){.fields = out->fields, .line = c->line};
    for (out->fields.count = 0;; c->at++) {
        if (out->fields.count == MOST_COLUMNS)
            d = (dialect){.one_column = true};
        record_field field = take_field(c, d, out);
        if (!array_push(memory, &out->fields, field))
            return fail_memory(err);
        if (span_trim(field.raw).length > 0) {
            out->filled++;
            out->width = out->fields.count;
        }
        if (at_line_end(c))
            break;
    }
    pass_line_end(c);
    return true;
}

text_span record_field_text(arena *memory, record_field field, error *err)
{
    char *text = arena_alloc(memory, field.raw.length + 1, 1);
    if (!text)
        return (text_span){no_memory(err)};
    size_t length = 0;
    for (size_t i = 0; i < field.raw.length; i++) {
        text[length++] = field.raw.bytes[i];
        i += field.quoted && field.raw.bytes[i] == '"';
    }
    return (text_span){text, length};
}
