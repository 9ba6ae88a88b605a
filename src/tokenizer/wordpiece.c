/* WordPiece: take the longest piece that fits, again and again (Wu et al. 2016, section 4.1). */
#include "tokenizer/wordpiece.h"

bool wordpiece_read(arena *memory, subword_model *model, json stage, error *err)
{
    vocabulary *v = &model->vocabulary;
    if (!v->pieces && !vocabulary_read_object(memory, v, json_need(stage, "vocab"), err))
        return false;
    const char *unknown = json_as_string(json_get(stage, "unk_token"), "[UNK]");
    const char *prefix = json_as_string(json_get(stage, "continuing_subword_prefix"), "##");
    json longest = json_get(stage, "max_input_chars_per_word");

    wordpiece *state = arena_new(memory, wordpiece, 1);
    prefix = arena_strdup(memory, prefix);
    if (!state || !prefix)
        return fail_memory(err);
    *state = (wordpiece){trie_get(&v->ids, unknown), prefix, trie_walk(&v->ids, prefix),
                         (size_t)json_as_int(longest, 100)};
    model->state = state;
    if (json_as_int(longest, 100) < 0)
        json_complain(longest, ERROR_INPUT, "should not be negative");
    if (state->unknown < 0)
        json_complain(stage, ERROR_INPUT, "lacks its piece for unknown words, \"%s\"", unknown);
    return !failed(err);
}

bool wordpiece_cut(const subword_model *model, letters word, token_sequence *out)
{
    const wordpiece *state = model->state;
    if (word.count > state->longest_word)
        return sequence_add(out, state->unknown, word);
    size_t before = out->tokens.count;
    for (size_t at = 0; at < word.count;) {
        int32_t id = 0;
        size_t length = trie_longest(&model->vocabulary.ids, at ? state->continuation : TRIE_ROOT,
                                     letters_slice(word, at, word.count), &id);
        if (length == 0) {
            out->tokens.count = before;
            return sequence_add(out, state->unknown, word);
        }
        if (!sequence_add(out, id, letters_slice(word, at, at + length)))
            return false;
        at += length;
    }
    return true;
}

void wordpiece_write(const subword_model *model, buffer *out)
{
    const wordpiece *state = model->state;
    subword_write_text(out, "unk_token", model->vocabulary.pieces[state->unknown]);
    subword_write_text(out, "continuing_subword_prefix", state->prefix);
    buffer_printf(out,
                  "    \"max_input_chars_per_word\": %zu,\n    \"vocab\": ", state->longest_word);
    vocabulary_write_object(&model->vocabulary, out);
}
