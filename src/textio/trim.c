#include "textio/trim.h"

#include <string.h>

#include "base/utf8.h"

token_spans trim_spans(builder *b, const tokenizer *t, value *offsets, token_spans spans,
                       token_blanks blanks)
{
    value *leading = blanks.leading;
    if (t->post.keep_prefix_space) {
        value *at_start = vec_with(b, "Equal", vec_take(b, offsets, spans.from), 0);
        at_start = op_binary(b, "Or", at_start, blanks.opens);
        value *is_prefix = op_binary(b, "And", at_start, vec_with(b, "Equal", leading, 1));
        leading = op_sub(b, leading, vec_wide(b, is_prefix));
    }
    value *from = op_binary(b, "Min", op_add(b, spans.from, leading), spans.to);
    return (token_spans){from, op_binary(b, "Max", op_sub(b, spans.to, blanks.trailing), from)};
}

static bool holds_blank(const char *piece)
{
    for (size_t at = 0, size = strlen(piece); at < size;) {
        uint32_t code = 0;
        at += max_size(1, utf8_decode(piece + at, size - at, &code));
        if (letter_is_blank(letter_replace((letter){0}, code)))
            return true;
    }
    return false;
}

bool trims_pieces(const tokenizer *t)
{
    const vocabulary *v = &t->model.vocabulary;
    for (size_t id = 0; t->post.trim_offsets && id < v->size; id++) {
        if (v->pieces[id] && holds_blank(v->pieces[id]))
            return true;
    }
    return false;
}

token_blanks blanks_of_pieces(builder *b, const tokenizer *t, value *ids, value *opens)
{
    const vocabulary *v = &t->model.vocabulary;
    arena scratch = {0};
    int32_t *leading = arena_new(&scratch, int32_t, v->size + 1);
    int32_t *trailing = arena_new(&scratch, int32_t, v->size + 1);
    for (size_t id = 0; leading && trailing && id < v->size; id++) {
        const char *piece = v->pieces[id] ? v->pieces[id] : "";
        letters spelling = {0};
        if (!letters_decode(&scratch, piece, strlen(piece), &spelling))
            no_memory(b->err);
        sequence_token counted = {0};
        sequence_count_blanks(&counted, spelling);
        leading[id] = (int32_t)counted.leading;
        trailing[id] = (int32_t)counted.trailing;
    }
    token_blanks blanks = {.opens = opens};
    blanks.leading = vec_look_up(b, vec_table(b, "leading_blanks", leading, v->size + 1), ids);
    blanks.trailing = vec_look_up(b, vec_table(b, "trailing_blanks", trailing, v->size + 1), ids);
    arena_free(&scratch);
    return blanks;
}
