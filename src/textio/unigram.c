/* Unigram: the order of its stages. */
#include "textio/unigram.h"

static bool is_shared(const normalizer_step *step)
{
    normalizer_action action = normalizer_step_action(step);
    return action != NORMALIZER_PRECOMPILED && action != NORMALIZER_STRIP &&
           action != NORMALIZER_REPLACE;
}

static graph_letters apply_own_step(builder *b, const tokenizer *t, size_t at, graph_letters text)
{
    const normalizer_step *step = &t->normalizer.items[at];
    switch (normalizer_step_action(step)) {
    case NORMALIZER_PRECOMPILED:
        return apply_charsmap(b, build_text(b, "charsmap_%zu", at), step->table, text);
    case NORMALIZER_STRIP:
        return strip_spaces(b, step, text);
    default:
        return replace_runs(b, step, text);
    }
}

/* Neighbouring steps that all models share go in one call, which makes one table of them. */
static graph_letters normalize(builder *b, const tokenizer *t, graph_letters text)
{
    const normalizer *steps = &t->normalizer;
    for (size_t at = 0, end = 0; at < steps->count; at = ++end) {
        while (end < steps->count && is_shared(&steps->items[end]))
            end++;
        if (at < end)
            text = normalize_letters(b, t, text, at, end);
        if (end < steps->count)
            text = apply_own_step(b, t, end, text);
    }
    return text;
}

static graph_words find_words(builder *b, const tokenizer *t, graph_letters text)
{
    size_t count = t->pre_tokenizer.count;
    const pre_tokenizer_step *last = count > 0 ? &t->pre_tokenizer.items[count - 1] : NULL;
    if (!last || pre_tokenizer_step_action(last) != SPLIT_METASPACE)
        return split_words(b, t, text, 0, count);
    return mark_spaces(b, last, split_words(b, t, text, 0, count - 1));
}

graph_tokens build_unigram_tokens(builder *b, const tokenizer *t, graph_texts texts)
{
    graph_letters text = build_letters(b, texts);
    text = match_added(b, t, text, false);
    text = normalize(b, t, text);
    text = match_added(b, t, text, true);
    graph_words words = find_words(b, t, text);
    return finish_tokens(b, t, words.text, find_best_pieces(b, &t->model, words));
}
