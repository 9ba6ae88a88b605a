#include "data/json_scan.h"

#include <string.h>

static bool is_among(char c, const char *set)
{
    return c != '\0' && strchr(set, c);
}

static void advance(text_cursor *c)
{
    char passed = *c->at++;
    c->line += passed == '\n' || (passed == '\r' && (c->at == c->end || *c->at != '\n'));
}

char scan_peek(text_cursor *c)
{
    while (c->at < c->end) {
        if (is_among(*c->at, " \t\r\n"))
            advance(c);
        else if (c->end - c->at >= 3 && memcmp(c->at, "\xEF\xBB\xBF", 3) == 0)
            c->at += 3; /* of files that were joined end to end */
        else if (c->end - c->at >= 2 && memcmp(c->at, "//", 2) == 0)
            cursor_take_line(c);
        else
            return *c->at;
    }
    return '\0';
}

/* False if the line ends first. */
static bool pass_string(text_cursor *c)
{
    char mark = *c->at++;
    while (c->at < c->end && !is_among(*c->at, "\r\n")) {
        char passed = *c->at++;
        if (passed == mark)
            return true;
        c->at += passed == '\\' && c->at < c->end;
    }
    return false;
}

text_span scan_value(text_cursor *c)
{
    char first = scan_peek(c);
    const char *start = c->at;
    if (is_among(first, "[{\"'")) {
        size_t depth = 0;
        do {
            if (is_among(*c->at, "\"'")) {
                depth = pass_string(c) ? depth : 0;
                continue;
            }
            depth += is_among(*c->at, "[{");
            depth -= is_among(*c->at, "]}");
            advance(c);
        } while (depth > 0 && c->at < c->end);
    } else {
        while (c->at < c->end && (c->at == start || !is_among(*c->at, ",:]} \t\r\n")))
            c->at++;
    }
    return (text_span){start, (size_t)(c->at - start)};
}

static bool expect(text_cursor *c, char wanted, const char *path, error *err)
{
    if (scan_peek(c) == wanted) {
        c->at++;
        return true;
    }
    if (c->at == c->end)
        return fail(err, ERROR_INPUT, "%s is not valid JSON: it is cut short, at line %zu", path,
                    c->line);
    return fail(err, ERROR_INPUT, "%s is not valid JSON: '%c' is missing, at line %zu", path,
                wanted, c->line);
}

bool scan_item(text_cursor *c, bool is_object, size_t index, scanned_item *item, const char *path,
               error *err)
{
    char closing = is_object ? '}' : ']';
    if (index == 0)
        c->at++;
    else if (scan_peek(c) != closing && !expect(c, ',', path, err))
        return false;
    if (failed(err) || scan_peek(c) == closing || c->at == c->end) {
        expect(c, closing, path, err);
        return false;
    }
    item->key = is_object ? scan_value(c) : (text_span){0};
    if (is_object && !expect(c, ':', path, err))
        return false;
    scan_peek(c);
    item->value = *c;
    scan_value(c);
    item->value.end = c->at;
    return true;
}
