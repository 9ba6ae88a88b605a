#include "textio/trim.h"

#include <string.h>

token_spans trim_blanks(builder *b, const tokenizer *t, token_spans spans, value *leading,
                        value *trailing, value **undecided)
{
    *undecided = NULL;
    if (t->post.keep_prefix_space) {
        *undecided = vec_wide(b, vec_with(b, "Equal", leading, 1));
        leading = op_sub(b, leading, *undecided);
    }
    value *from = op_binary(b, "Min", op_add(b, spans.from, leading), spans.to);
    return (token_spans){from, op_binary(b, "Max", op_sub(b, spans.to, trailing), from)};
}

/* False if no piece has any. */
static bool count_all_blanks(arena *scratch, const vocabulary *v, int32_t *leading,
                             int32_t *trailing, error *err)
{
    bool any = false;
    for (size_t id = 0; id < v->size; id++) {
        const char *piece = v->pieces[id] ? v->pieces[id] : "";
        letters spelling = {0};
        if (!letters_decode(scratch, piece, strlen(piece), &spelling))
            return fail_memory(err);
        sequence_token counted = {0};
        sequence_count_blanks(&counted, spelling);
        leading[id] = (int32_t)counted.leading;
        trailing[id] = (int32_t)counted.trailing;
        any |= counted.leading > 0 || counted.trailing > 0;
    }
    return any;
}

token_spans trim_pieces(builder *b, const tokenizer *t, token_spans spans, value *ids,
                        value **undecided)
{
    const vocabulary *v = &t->model.vocabulary;
    arena scratch = {0};
    int32_t *leading = arena_new(&scratch, int32_t, v->size + 1);
    int32_t *trailing = arena_new(&scratch, int32_t, v->size + 1);
    *undecided = NULL;
    if (!leading || !trailing) {
        no_memory(b->err);
    } else if (count_all_blanks(&scratch, v, leading, trailing, b->err)) {
        value *front = vec_look_up(b, vec_table(b, "leading_blanks", leading, v->size + 1), ids);
        value *back = vec_look_up(b, vec_table(b, "trailing_blanks", trailing, v->size + 1), ids);
        spans = trim_blanks(b, t, spans, front, back, undecided);
    }
    arena_free(&scratch);
    return spans;
}

token_spans trim_prefixes(builder *b, value *offsets, token_spans spans, value *undecided,
                          value *opens)
{
    value *at_start = vec_with(b, "Equal", vec_take(b, offsets, spans.from), 0);
    value *is_prefix = op_binary(b, "Or", at_start, opens);
    value *from = op_add(b, spans.from, vec_where(b, is_prefix, build_int(b, 0), undecided));
    return (token_spans){from, op_binary(b, "Max", spans.to, from)};
}
