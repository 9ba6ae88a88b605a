/* Byte-pair encoding: start from letters, and join neighbours by rank (Sennrich et al. 2016). */
#include "tokenizer/bpe.h"

#include <string.h>
#include <utf8proc.h>

#include "base/checked.h"
#include "tokenizer/subword.h"

/* Byte fallback spells them for each letter. */
static const char *read_affix(arena *memory, json value, error *err)
{
    enum { LONGEST_AFFIX = 32 };
    if (json_string_length(value) > LONGEST_AFFIX)
        json_complain(value, ERROR_UNSUPPORTED, "is longer than the limit of %d bytes",
                      LONGEST_AFFIX);
    const char *text = arena_strdup(memory, json_as_string(value, ""));
    return text ? text : no_memory(err);
}

static const char *keep_string(arena *memory, json value, error *err)
{
    const char *text = json_as_string(value, NULL);
    if (!text)
        return NULL;
    text = arena_strdup(memory, text);
    return text ? text : no_memory(err);
}

/* "dropout" serves training alone, and is not applied. */
bool bpe_read(arena *memory, subword_model *model, json stage, error *err)
{
    vocabulary *v = &model->vocabulary;
    if (!v->pieces && !vocabulary_read_object(memory, v, json_need(stage, "vocab"), err))
        return false;
    bpe *state = arena_new(memory, bpe, 1);
    if (!state)
        return fail_memory(err);
    model->state = state;
    state->prefix = read_affix(memory, json_get(stage, "continuing_subword_prefix"), err);
    state->suffix = read_affix(memory, json_get(stage, "end_of_word_suffix"), err);
    state->unknown = keep_string(memory, json_get(stage, "unk_token"), err);
    state->fuse_unknown = json_as_bool(json_get(stage, "fuse_unk"), false);
    state->byte_fallback = json_as_bool(json_get(stage, "byte_fallback"), false);
    state->ignore_merges = json_as_bool(json_get(stage, "ignore_merges"), false);
    state->has_dropout = json_as_number(json_get(stage, "dropout"), 0) > 0;
    if (!state->prefix || failed(err))
        return false;
    state->continuation = trie_walk(&v->ids, state->prefix);
    return merges_read(memory, &state->merges, json_need(stage, "merges"), v, state->prefix, err);
}

/* A word's symbols before any merge. */
typedef struct speller {
    const bpe *state;
    const vocabulary *v;
    token_sequence *out;
    ARRAY(symbol) symbols;
    uint32_t unknown_size; /* of the unknown letters that have no symbol yet */
} speller;

static bool add_symbol(speller *s, int32_t id, uint32_t size)
{
    return array_push(s->out->scratch, &s->symbols, (symbol){id, size});
}

static bool flush_unknown(speller *s)
{
    if (s->unknown_size == 0)
        return true;
    int32_t id = trie_get(&s->v->ids, s->state->unknown);
    if (id < 0)
        return fail(s->out->err, ERROR_INPUT,
                    "the tokenizer lacks its piece for unknown letters, \"%s\"", s->state->unknown);
    uint32_t size = s->unknown_size;
    s->unknown_size = 0;
    return add_symbol(s, id, size);
}

/* As the package does, this spells the prefix and the suffix too, and overtakes an unknown. */
static bool fall_back(speller *s, letter next, bool first, bool last, bool *spelled)
{
    uint8_t bytes[5] = {0};
    utf8proc_encode_char((int32_t)next.code, bytes);
    const char *parts[] = {first ? "" : s->state->prefix, (const char *)bytes,
                           last ? s->state->suffix : ""};
    size_t before = s->symbols.count;
    *spelled = true;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        size_t size = i == 1 ? letter_size(next) : strlen(parts[i]);
        for (size_t k = 0; k < size; k++) {
            int32_t id = vocabulary_byte_id(s->v, (uint8_t)parts[i][k]);
            *spelled &= id >= 0;
            if (!add_symbol(s, id, 1))
                return false;
        }
    }
    if (!*spelled)
        s->symbols.count = before;
    return true;
}

static bool spell_letter(speller *s, letter next, bool first, bool last)
{
    const bpe *state = s->state;
    int32_t id = -1;
    trie_node node = trie_step(&s->v->ids, first ? TRIE_ROOT : state->continuation, next.code, &id);
    if (last && *state->suffix)
        id = trie_get_from(&s->v->ids, node, state->suffix);
    if (id >= 0)
        return flush_unknown(s) && add_symbol(s, id, letter_size(next));
    bool spelled = false;
    if (state->byte_fallback && !fall_back(s, next, first, last, &spelled))
        return false;
    if (spelled || !state->unknown)
        return true;
    if (!state->fuse_unknown && !flush_unknown(s))
        return false;
    s->unknown_size += letter_size(next);
    return true;
}

/* The letters at bytes of a word, asked for in order. */
typedef struct cursor {
    letters word;
    size_t place, byte; /* a letter, and where it starts */
} cursor;

static size_t letter_at(cursor *c, size_t byte)
{
    while (c->place + 1 < c->word.count && c->byte + letter_size(c->word.items[c->place]) <= byte)
        c->byte += letter_size(c->word.items[c->place++]);
    return c->place;
}

/* Offsets come from adding up sizes, so, as in the package, they lag after a dropped letter. */
static bool add_tokens(const speller *s, letters word)
{
    cursor c = {word};
    size_t byte = 0;
    for (size_t i = 0; i < s->symbols.count; i++) {
        symbol next = s->symbols.items[i];
        if (next.size == 0)
            continue;
        size_t start = letter_at(&c, byte);
        byte += next.size;
        if (!sequence_add(s->out, next.id, letters_slice(word, start, letter_at(&c, byte - 1) + 1)))
            return false;
    }
    return true;
}

bool bpe_cut(const subword_model *model, letters word, token_sequence *out)
{
    const bpe *state = model->state;
    int32_t id = 0;
    if (state->ignore_merges &&
        trie_longest(&model->vocabulary.ids, TRIE_ROOT, word, &id) == word.count)
        return sequence_add(out, id, word);
    symbol few[64];
    speller s = {state, &model->vocabulary, out, {few, 0, COUNT_OF(few)}};
    for (size_t i = 0; i < word.count; i++) {
        if (!spell_letter(&s, word.items[i], i == 0, i + 1 == word.count))
            return false;
    }
    return flush_unknown(&s) &&
           merges_apply(&state->merges, out->scratch, s.symbols.items, s.symbols.count) &&
           add_tokens(&s, word);
}

static void write_flag(buffer *out, const char *key, bool flag)
{
    buffer_printf(out, "    \"%s\": %s,\n", key, flag ? "true" : "false");
}

void bpe_write(const subword_model *model, buffer *out)
{
    const bpe *state = model->state;
    subword_write_text(out, "unk_token", state->unknown);
    subword_write_text(out, "continuing_subword_prefix", state->prefix);
    subword_write_text(out, "end_of_word_suffix", state->suffix);
    write_flag(out, "fuse_unk", state->fuse_unknown);
    write_flag(out, "byte_fallback", state->byte_fallback);
    write_flag(out, "ignore_merges", state->ignore_merges);
    buffer_printf(out, "    \"vocab\": ");
    vocabulary_write_object(&model->vocabulary, out);
    buffer_printf(out, ",\n    \"merges\": ");
    merges_write(&state->merges, &model->vocabulary, out);
}
