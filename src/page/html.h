/* Writing the page. Text from the report reaches it only through html_escaped or html_text. */
#pragma once

#include "base/buffer.h"
#include "json/json.h"

/* Strings that the functions below give live in `memory`, and are never NULL: when memory runs out
 * they are empty, and `out.failed` is set. */
typedef struct html {
    arena memory;
    buffer out;
    buffer scratch;
} html;

#define html_put(h, ...) buffer_printf(&(h)->out, __VA_ARGS__)

const char *html_format(html *h, const char *format, ...) PRINTF_LIKE(2, 3);

/* Safe in an element, in SVG and in a quoted attribute. Control characters, and those that override
 * the direction of text, are spelled out: \n, \u202e. NULL gives an empty string. */
const char *html_escaped(html *h, const char *text);

/* A string of the report, escaped and in a <bdi>, so that its direction cannot spread. */
const char *html_text(html *h, json string);

/* A module's name, likewise, with places to break it between its words. */
const char *html_name(html *h, const char *name);

/* Figures. NaN gives an empty string. */
const char *html_fixed(html *h, double number, int decimals);
const char *html_percent(html *h, double percent);
const char *html_size(html *h, double bytes);

/* "1 sample", "2 samples" */
const char *html_counted(html *h, double count, const char *noun);

void html_free(html *h);
