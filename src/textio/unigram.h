/* The stages of a Unigram tokenizer that the other models do not have. */
#pragma once

#include "textio/letters.h"

/* The Precompiled normaliser. `name` stands for the map. */
graph_letters apply_charsmap(builder *b, const char *name, const charsmap *source,
                             graph_letters text);

/* The Strip normaliser. */
graph_letters strip_spaces(builder *b, const normalizer_step *step, graph_letters text);

/* The Replace normaliser, where it puts one letter or none for a run of equal letters. It refuses
 * the others. */
graph_letters replace_runs(builder *b, const normalizer_step *step, graph_letters text);

/* The Metaspace pre-tokenizer. */
graph_words mark_spaces(builder *b, const pre_tokenizer_step *step, graph_words words);

/* The split of each word whose scores have the largest sum. */
graph_pieces find_best_pieces(builder *b, const subword_model *stage, graph_words words);

/* At each place, the last one up to there whose flag is set. Before the first, the very last. */
static inline value *vec_latest(builder *b, value *flags)
{
    value *set = vec_find(b, flags);
    return vec_take(b, set, vec_with(b, "Sub", vec_sums(b, flags), 1));
}
