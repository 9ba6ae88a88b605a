/* WordPiece: the longest piece is found at every letter, and each word follows those from its
 * start. */
#include <string.h>

#include "base/text.h"
#include "textio/walk.h"
#include "tokenizer/wordpiece.h"

static bool note_length(void *context, letters word)
{
    *(size_t *)context = word.count;
    return true;
}

/* The pre-tokenizer cuts "##ing" and "[unused0]", so no word can begin with them. */
static bool fits_in_word(const tokenizer *t, arena *scratch, const char *piece, error *err)
{
    letters spelling = {0};
    size_t last_length = 0;
    if (!letters_decode(scratch, piece, strlen(piece), &spelling) ||
        !pre_tokenizer_apply(&t->pre_tokenizer, scratch, spelling, note_length, &last_length, err))
        return fail_memory(err);
    return last_length == spelling.count;
}

static walk_matches find_pieces(builder *b, const tokenizer *t, graph_words words)
{
    const vocabulary *v = &t->model.vocabulary;
    const char *prefix = ((const wordpiece *)t->model.state)->prefix;
    arena scratch = {0};
    walk_key *keys = arena_new(&scratch, walk_key, 2 * v->size);
    size_t count = 0;
    if (!keys)
        no_memory(b->err);
    for (size_t i = 0; keys && i < v->size && !failed(b->err); i++) {
        const char *piece = v->pieces[i];
        if (!piece)
            continue;
        if (fits_in_word(t, &scratch, piece, b->err))
            keys[count++] = (walk_key){piece, (int32_t)i};
        if (*prefix && text_starts_with(piece, prefix))
            keys[count++] = (walk_key){piece + strlen(prefix), (int32_t)i, true};
    }
    value *continues = *prefix ? op_unary(b, "Not", words.starts) : NULL;
    walk_matches found = walk_longest(
        b, (walk_plan){"wordpiece", keys, count, words.text.codes, words.starts, continues});
    arena_free(&scratch);
    return found;
}

/* Where each of the stretches that begin at `starts` ends. */
static value *ends_of(builder *b, value *starts, value *count)
{
    return op_slice(b, vec_append(b, starts, count), 0, 1, INT64_MAX);
}

static graph_pieces cut_words(builder *b, const wordpiece *state, value *starts, walk_matches found)
{
    value *count = vec_count(b, starts);
    value *words = vec_with(b, "Sub", vec_sums(b, starts), 1); /* [letters] */
    value *heads = vec_find(b, starts);                        /* [words] */
    value *ends = ends_of(b, heads, count);

    /* A word's chain of pieces stops at its end, or at a letter where no piece begins. */
    value *next = op_add(b, vec_range(b, count), found.lengths);
    value *is_stuck = vec_with(b, "Equal", found.lengths, 0);
    value *is_last = op_binary(b, "Equal", next, vec_take(b, ends, words));
    next = vec_where(b, op_binary(b, "Or", is_stuck, is_last), count, next);
    value *reached = vec_follow(b, next, starts);

    /* A word that gets stuck or is too long is one unknown piece, and so is a mark. */
    value *sizes = op_sub(b, ends, heads);
    value *is_known = vec_with(b, "LessOrEqual", sizes, (int64_t)state->longest_word);
    value *stuck = vec_take(b, words, vec_find(b, op_binary(b, "And", reached, is_stuck)));
    is_known = vec_put(b, is_known, stuck, vec_with(b, "Less", stuck, 0));
    value *begins = op_binary(b, "And", reached, vec_take(b, is_known, words));

    graph_pieces pieces = {.first = vec_find(b, op_binary(b, "Or", begins, starts))};
    pieces.last = vec_with(b, "Sub", ends_of(b, pieces.first, count), 1);
    pieces.words = vec_take(b, words, pieces.first);
    value *ids = vec_take(b, found.ids, pieces.first);
    value *unknown = build_int(b, state->unknown);
    pieces.ids = vec_where(b, vec_take(b, is_known, pieces.words), ids, unknown);
    return pieces;
}

graph_tokens build_wordpiece_tokens(builder *b, const tokenizer *t, graph_texts texts)
{
    graph_letters text = match_added(b, t, build_letters(b, texts), false);
    text = match_added(b, t, normalize_letters(b, t, text, 0, t->normalizer.count), true);
    graph_words words = split_words(b, t, text, 0, t->pre_tokenizer.count);
    graph_pieces pieces = cut_words(b, t->model.state, words.starts, find_pieces(b, t, words));
    return finish_tokens(b, t, words.text, pieces);
}
