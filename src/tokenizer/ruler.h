/* Turns the byte offsets of a text's tokens into code points. They come nearly in order, so it
 * counts on from the last. */
#pragma once

#include "base/utf8.h"

typedef struct ruler_mark {
    size_t byte, code_point;
} ruler_mark;

/* Start from {text}. Many tokens may share one long stretch, so each end has its own mark. */
typedef struct text_ruler {
    const char *text;
    ruler_mark start, end;
} text_ruler;

static inline void ruler_move(const char *text, ruler_mark *mark, size_t byte)
{
    if (byte >= mark->byte)
        mark->code_point += utf8_count(text + mark->byte, byte - mark->byte);
    else
        mark->code_point -= utf8_count(text + byte, mark->byte - byte);
    mark->byte = byte;
}

static inline void ruler_measure(text_ruler *r, size_t from, size_t to, size_t *start, size_t *end)
{
    ruler_move(r->text, &r->start, from);
    ruler_move(r->text, &r->end, to);
    *start = r->start.code_point;
    *end = r->end.code_point;
}
