#include "tasks/ctc.h"

#include <stdlib.h>

#include "base/text.h"
#include "tasks/answer.h"

/* A token is stored as its text, or as an object with that under "content". */
static const char *token_text(json stored, const char *fallback)
{
    return json_as_string(
        json_kind_of(stored) == JSON_OBJECT ? json_get(stored, "content") : stored, fallback);
}

/* NULL if it is set to null. special_tokens_map.json wins only in the older layout. */
static const char *special_token(json settings, json specials, const char *key, const char *usual)
{
    const char *stated =
        token_text(json_get(settings, key), json_has(settings, key) ? NULL : usual);
    return json_has(settings, "added_tokens_decoder") ? stated
                                                      : token_text(json_get(specials, key), stated);
}

static void put_token(ctc_letters *letters, int64_t id, const char *text)
{
    if (id >= 0 && (uint64_t)id < letters->count)
        letters->tokens[id] = text;
}

static void put_tokens(ctc_letters *letters, json ids)
{
    for (json_member m = json_first(ids); m.key; m = json_next(m))
        put_token(letters, json_as_int(m.value, -1), m.key);
}

/* A special token that the vocabulary lacks takes the next id. */
static const char *ensure_token(ctc_letters *letters, const char *text)
{
    int64_t known = 0;
    for (size_t id = 0; id < letters->count; id++) {
        if (text_equal(letters->tokens[id], text))
            return text;
        known += letters->tokens[id] != NULL;
    }
    if (text)
        put_token(letters, known, text);
    return text;
}

static void read_settings(ctc_letters *letters, json settings, json specials)
{
    ensure_token(letters, special_token(settings, specials, "bos_token", "<s>"));
    ensure_token(letters, special_token(settings, specials, "eos_token", "</s>"));
    letters->unknown =
        ensure_token(letters, special_token(settings, specials, "unk_token", "<unk>"));
    letters->blank = ensure_token(letters, special_token(settings, specials, "pad_token", "<pad>"));
    letters->delimiter = special_token(settings, specials, "word_delimiter_token", "|");
    letters->space = json_as_string(json_get(settings, "replace_word_delimiter_char"), " ");
    letters->lower_case = json_as_bool(json_get(settings, "do_lower_case"), false);
    letters->tidy_spaces = json_as_bool(json_get(settings, "clean_up_tokenization_spaces"), false);
}

/* A model for many languages has a vocabulary for each, and its settings pick one. */
static json choose_vocabulary(json vocabulary, json settings)
{
    if (json_kind_of(json_first(vocabulary).value) != JSON_OBJECT)
        return vocabulary;
    const char *language = json_as_string(json_get(settings, "target_lang"), NULL);
    return language ? json_get(vocabulary, language) : (json){0};
}

static bool spells_letters(json settings, json config)
{
    const char *name = json_as_string(json_get(config, "tokenizer_class"), NULL);
    name = json_as_string(json_get(settings, "tokenizer_class"), name);
    return !name || text_in(name, TEXTS("Wav2Vec2CTCTokenizer", "Wav2Vec2Tokenizer"));
}

bool ctc_describe(task_model *m, source *s, json config)
{
    json settings = source_json(s, "tokenizer_config.json");
    json specials = source_json(s, "special_tokens_map.json");
    json added = source_json(s, "added_tokens.json");
    json vocabulary = choose_vocabulary(source_json(s, "vocab.json"), settings);
    if (!json_present(vocabulary) || !spells_letters(settings, config) || failed(s->err))
        return !failed(s->err);
    size_t count = (size_t)m->limits.vocabulary;
    if (count > MOST_LABELS)
        return fail(s->err, ERROR_INPUT, "%s claims %zu letters", s->label, count);
    ctc_letters *letters = arena_new(s->memory, ctc_letters, 1);
    const char **tokens = arena_new(s->memory, const char *, count);
    if (!letters || !tokens)
        return fail_memory(s->err);
    *letters = (ctc_letters){.tokens = tokens, .count = count};
    put_tokens(letters, vocabulary);
    json decoder = json_get(settings, "added_tokens_decoder");
    if (!json_present(decoder))
        put_tokens(letters, added);
    for (json_member t = json_first(decoder); t.key; t = json_next(t))
        put_token(letters, strtoll(t.key, NULL, 10), token_text(t.value, NULL));
    read_settings(letters, settings, specials);
    m->letters = letters;
    return !failed(s->err);
}

static void spell(const ctc_letters *letters, const output_rows *logits, buffer *out)
{
    const char *previous = NULL;
    for (size_t frame = 0; frame < logits->rows; frame++) {
        size_t id = argmax(logits->items + frame * logits->width, logits->width);
        const char *letter =
            id < letters->count && letters->tokens[id] ? letters->tokens[id] : letters->unknown;
        if (letter && !text_equal(letter, previous) && !text_equal(letter, letters->blank))
            buffer_printf(out, "%s",
                          text_equal(letter, letters->delimiter) ? letters->space : letter);
        previous = letter;
    }
}

static text_span stripped(const char *text)
{
    static const char spaces[] = " \t\n\r";
    text += strspn(text, spaces);
    size_t length = strlen(text);
    while (length > 0 && strchr(spaces, text[length - 1]))
        length--;
    return (text_span){text, length};
}

/* Transformers' clean-up: each of these loses its spaces. */
static void tidy_spaces(char *text)
{
    const char *const *loose =
        TEXTS(" .", " ?", " !", " ,", " ' ", " n't", " 'm", " 's", " 've", " 're");
    for (; *loose; loose++) {
        char *to = text;
        for (size_t at = 0, match_end = 0; text[at]; at++) {
            if (at >= match_end && text_starts_with(text + at, *loose))
                match_end = at + strlen(*loose);
            if (at >= match_end || text[at] != ' ')
                *to++ = text[at];
        }
        *to = '\0';
    }
}

const char *ctc_decode(const ctc_letters *letters, arena *memory, const output_rows *logits)
{
    buffer spelled = {0};
    spell(letters, logits, &spelled);
    text_span span = stripped(buffer_text(&spelled));
    if (letters->lower_case)
        span = text_lowered(memory, span);
    char *text =
        span.bytes && !spelled.failed ? arena_strndup(memory, span.bytes, span.length) : NULL;
    buffer_free(&spelled);
    if (text && letters->tidy_spaces)
        tidy_spaces(text);
    return text;
}
