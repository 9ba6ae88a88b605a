#include "page/html.h"

#include <math.h>
#include <string.h>

#include "base/utf8.h"

static const char *or_empty(html *h, const char *made)
{
    h->out.failed |= !made || h->scratch.failed;
    return made ? made : "";
}

static const char *take_scratch(html *h)
{
    const char *copy = arena_strdup(&h->memory, buffer_text(&h->scratch));
    buffer_clear(&h->scratch);
    return or_empty(h, copy);
}

const char *html_format(html *h, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *made = arena_vprintf(&h->memory, format, arguments);
    va_end(arguments);
    return or_empty(h, made);
}

static const char *replacement(uint32_t code)
{
    static const char *const table[] = {
        ['&'] = "&amp;",  ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;",
        ['\''] = "&#39;", ['\n'] = "\\n", ['\r'] = "\\r", ['\t'] = "\\t"};
    return code < sizeof table / sizeof *table ? table[code] : NULL;
}

static const char *escape(html *h, const char *text, size_t length, bool with_breaks)
{
    buffer *out = &h->scratch;
    for (size_t at = 0; at < length;) {
        uint32_t code = 0;
        size_t size = utf8_decode(text + at, length - at, &code);
        if (size == 0)
            buffer_printf(out, "\\x%02x", (unsigned char)text[at]);
        else if (replacement(code))
            buffer_printf(out, "%s", replacement(code));
        else if (utf8_is_control(code))
            buffer_printf(out, "\\u%04x", (unsigned)code);
        else
            buffer_append(out, text + at, size);
        if (with_breaks && (code == '.' || code == '/' || code == '_'))
            buffer_printf(out, "<wbr>");
        at += size ? size : 1;
    }
    return take_scratch(h);
}

const char *html_escaped(html *h, const char *text)
{
    return text ? escape(h, text, strlen(text), false) : "";
}

const char *html_text(html *h, json string)
{
    if (json_kind_of(string) != JSON_STRING)
        return "";
    return html_format(h, "<bdi>%s</bdi>",
                       escape(h, json_as_string(string, ""), json_string_length(string), false));
}

const char *html_name(html *h, const char *name)
{
    return html_format(h, "<code><bdi>%s</bdi></code>",
                       name ? escape(h, name, strlen(name), true) : "");
}

const char *html_fixed(html *h, double number, int decimals)
{
    if (!isnan(number))
        buffer_printf(&h->scratch, "%.*f", decimals, number);
    return take_scratch(h);
}

/* As the terminal's table gives it, but with two digits of an error that would show as nothing. */
const char *html_percent(html *h, double percent)
{
    if (isnan(percent))
        return "";
    int decimals = percent < 1 ? 2 : 1;
    if (percent > 0 && percent < 0.1)
        decimals = (int)fmin(1 - floor(log10(percent)), 6);
    return html_format(h, "%s%%", html_fixed(h, percent, decimals));
}

const char *html_size(html *h, double bytes)
{
    if (isnan(bytes))
        return "";
    bool large = bytes >= 1e6;
    return html_format(h, "%s %s", html_fixed(h, bytes / (large ? 1e6 : 1e3), 1),
                       large ? "MB" : "kB");
}

const char *html_counted(html *h, double count, const char *noun)
{
    return html_format(h, "%s %s%s", html_fixed(h, count, 0), noun, count == 1 ? "" : "s");
}

void html_free(html *h)
{
    arena_free(&h->memory);
    buffer_free(&h->out);
    buffer_free(&h->scratch);
}
