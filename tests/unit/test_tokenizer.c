/* What the program does not print: words, windows, limits and the files that are asked for.
 * tests/test_tokenize.py compares the rest with the `tokenizers` package. */
#include "base/buffer.h"
#include "base/text.h"
#include "scratch.h"
#include "tokenizer/tokenizer.h"

static const char vocab[] = "[UNK]\n[CLS]\n[SEP]\n[MASK]\n[PAD]\na\nb\nc\nd\ne\nf\ng\n##a\n,\n";
static const text_span no_text = {0};

static tokenizer *load(scratch *s, const char *settings)
{
    scratch_write(s, "vocab.txt", vocab);
    scratch_write(s, "tokenizer_config.json", settings);
    tokenizer *t = tokenizer_load(&s->memory, ".", &s->err);
    assert_no_error(&s->err);
    return t;
}

static text_span span(const char *text)
{
    return (text_span){text, text ? strlen(text) : 0};
}

/* NULL on failure. */
static const char *spell_windows(scratch *s, const tokenizer *t, const char *text, const char *pair,
                                 size_t length, size_t overlap)
{
    window_list windows = {0};
    if (!tokenizer_encode_windows(t, &s->memory, span(text), span(pair), length, overlap, &windows,
                                  &s->err))
        return NULL;
    buffer out = {0};
    for (size_t i = 0; i < windows.count; i++) {
        for (size_t k = 0; k < windows.items[i].count; k++) {
            token next = windows.items[i].items[k];
            const char *special = k == 0 ? "<" : ">";
            buffer_printf(&out, "%s", next.sequence < 0 ? special : tokenizer_piece(t, next.id));
        }
    }
    const char *spelled = arena_strdup(&s->memory, buffer_text(&out));
    buffer_free(&out);
    return spelled;
}

SCRATCH_TEST(tokens_know_their_sequence_word_and_bytes)
{
    static const token expected[] = {
        {1, 0, -1, -1, 0, 0}, {9, 0, 0, 0, 0, 2},   {12, 0, 0, 0, 2, 3},  {13, 0, 0, 1, 3, 4},
        {3, 0, 0, 2, 5, 11},  {0, 0, 0, 3, 11, 13}, {2, 0, -1, -1, 0, 0}, {6, 1, 1, 0, 1, 2},
        {12, 1, 1, 0, 3, 4},  {2, 1, -1, -1, 0, 0},
    };
    token_list tokens = {0};
    assert_true(tokenizer_encode(load(s, "{}"), &s->memory, span("Éa, [MASK]az"),
                                 (text_span){" b\0a", 4}, 0, &tokens, &s->err));
    assert_int_equal(tokens.count, 10);
    assert_memory_equal(tokens.items, expected, sizeof expected);
}

SCRATCH_TEST(windows_cover_the_last_text)
{
    const tokenizer *t = load(s, "{}");
    assert_string_equal(spell_windows(s, t, "a b c d e f", NULL, 5, 1), "<abc><cde><ef>");
    assert_string_equal(spell_windows(s, t, "a b c d e f", NULL, 5, 0), "<abc><def>");
    assert_string_equal(spell_windows(s, t, "g g", "a b c d", 8, 2), "<gg>abc><gg>bcd>");
    assert_string_equal(spell_windows(s, t, "g", "a b", 6, 128), "<g>ab>");
    assert_string_equal(spell_windows(s, t, "g", "a b", 0, 128), "<g>ab>");
    assert_string_equal(spell_windows(s, t, "g", "", 4, 0), "<g>>");
    assert_string_equal(spell_windows(s, t, "", NULL, 4, 1), "<>");

    t = load(s, "{\"truncation_side\": \"left\"}");
    assert_string_equal(spell_windows(s, t, "a b c d e f", NULL, 5, 1), "<def><bcd><ab>");
}

SCRATCH_TEST(windows_need_room)
{
    const tokenizer *t = load(s, "{}");
    assert_null(spell_windows(s, t, "a b c", "d", 6, 0));
    scratch_expect(s, ERROR_INPUT, "the first text has 3 tokens, which leaves no room");
    assert_null(spell_windows(s, t, "a b c d", "", 6, 0));
    scratch_expect(s, ERROR_INPUT, "the first text has 4 tokens");
    assert_null(spell_windows(s, t, "a b", "c d e", 7, 2));
    scratch_expect(s, ERROR_INPUT, "in windows of 7 that overlap by 2");
    assert_null(spell_windows(s, t, "a b c", NULL, 4, 2));
    scratch_expect(s, ERROR_USAGE, "too short to overlap by 2");
    assert_null(spell_windows(s, t, "a", "b", 2, 0));
    scratch_expect(s, ERROR_USAGE, "the special tokens take 3");
}

SCRATCH_TEST(text_must_be_utf8)
{
    const tokenizer *t = load(s, "{}");
    token_list tokens = {0};
    assert_false(tokenizer_encode(t, &s->memory, span("a\xC3"), no_text, 0, &tokens, &s->err));
    scratch_expect(s, ERROR_INPUT, "the text is not UTF-8: it has the byte 0xC3 at offset 1");
    assert_false(
        tokenizer_encode(t, &s->memory, span("a"), span("\xED\xA0\x80"), 0, &tokens, &s->err));
    scratch_expect(s, ERROR_INPUT, "the second text is not UTF-8");
}

SCRATCH_TEST(limits_come_from_the_settings)
{
    assert_int_equal(tokenizer_max_length(load(s, "{}")), 0);
    assert_int_equal(tokenizer_max_length(load(s, "{\"max_len\": 128}")), 128);
    assert_int_equal(tokenizer_max_length(load(s, "{\"max_len\": 1, \"model_max_length\": 9}")), 9);
    assert_int_equal(tokenizer_max_length(load(s, "{\"model_max_length\": 1e30}")), 0);
    const char *unlimited = "{\"model_max_length\": 1000000000000000019884624838656}";
    assert_int_equal(tokenizer_max_length(load(s, unlimited)), 0);

    assert_int_equal(tokenizer_pad_id(load(s, "{}")), 4);
    assert_int_equal(tokenizer_pad_id(load(s, "{\"pad_token\": null}")), -1);
    assert_int_equal(tokenizer_size(load(s, "{}")), 14);
}

SCRATCH_TEST(a_missing_special_token_gets_the_next_id)
{
    const tokenizer *t = load(s, "{\"pad_token\": \"<pad>\"}");
    assert_int_equal(tokenizer_pad_id(t), 14);
    assert_int_equal(tokenizer_size(t), 15);
    assert_string_equal(tokenizer_piece(t, 14), "<pad>");
    assert_null(tokenizer_piece(t, 15));
    assert_null(tokenizer_piece(t, -1));
}

SCRATCH_TEST(the_mask_has_an_id)
{
    assert_int_equal(tokenizer_mask_id(load(s, "{}")), 3);
    assert_int_equal(tokenizer_mask_id(load(s, "{\"mask_token\": \"g\"}")), 11);
    assert_int_equal(tokenizer_mask_id(load(s, "{\"mask_token\": null}")), -1);
}

SCRATCH_TEST(wordpiece_decodes)
{
    const tokenizer *t = load(s, "{}");
    static const int32_t ids[] = {1, 6, 12, 13, 99, 7, 2};
    assert_string_equal(tokenizer_decode(t, &s->memory, ids, 7, true, &s->err), "ba, c");
    assert_string_equal(tokenizer_decode(t, &s->memory, ids, 3, false, &s->err), "[CLS] ba");
    assert_string_equal(tokenizer_decode(t, &s->memory, ids + 2, 1, false, &s->err), "##a");
    assert_string_equal(tokenizer_decode(t, &s->memory, ids, 0, false, &s->err), "");
}

SCRATCH_TEST(what_is_saved_loads_alike)
{
    const tokenizer *t = load(s, "{\"do_lower_case\": false, \"sep_token\": \"\\\"\"}");
    assert_true(folder_create("saved", &s->err));
    assert_true(tokenizer_save(t, "saved/tokenizer.json", &s->err));
    t = tokenizer_load(&s->memory, "saved", &s->err);
    assert_no_error(&s->err);
    assert_int_equal(tokenizer_size(t), 15);
    assert_string_equal(spell_windows(s, t, "A ba", "[MASK]\"", 0, 0), "<[UNK]b##a>[MASK]\">");
}

SCRATCH_TEST(errors_tell_absent_from_unsupported)
{
    assert_null(tokenizer_load(&s->memory, ".", &s->err));
    scratch_expect(s, ERROR_NOT_FOUND, "has no tokenizer");
    scratch_write(s, "vocab.json", "{}"); /* without its merges.txt */
    assert_null(tokenizer_load(&s->memory, ".", &s->err));
    scratch_expect(s, ERROR_UNSUPPORTED, "vocab.json");
    scratch_write(s, "vocab.txt", vocab);
    scratch_write(s, "config.json", "{\"tokenizer_class\": \"BertJapaneseTokenizer\"}");
    assert_null(tokenizer_load(&s->memory, ".", &s->err));
    scratch_expect(s, ERROR_UNSUPPORTED, "BertJapaneseTokenizer");
}

static bool find_listed(void *list, const char *name, bool *found, error *err)
{
    (void)err;
    assert_false(text_equal(name, "vocab.txt") && text_in("tokenizer.json", list));
    *found = text_in(name, list);
    return true;
}

static void expect_gathered(scratch *s, const char *const *present, const char *names, bool whole)
{
    string_list list = {0};
    bool complete = !whole;
    assert_true(
        tokenizer_gather(&s->memory, find_listed, (void *)present, &list, &complete, &s->err));
    buffer out = {0};
    for (size_t i = 0; i < list.count; i++)
        buffer_list_item(&out, list.items[i]);
    assert_string_equal(buffer_text(&out), names);
    assert_int_equal(complete, whole);
    buffer_free(&out);
}

SCRATCH_TEST(vocabularies_are_gathered_unless_there_is_a_tokenizer_json)
{
    expect_gathered(s, TEXTS("vocab.txt", "tokenizer.json", "tokenizer_config.json"),
                    "tokenizer.json, tokenizer_config.json", true);
    expect_gathered(s, TEXTS("vocab.txt", "added_tokens.json"), "vocab.txt, added_tokens.json",
                    true);
    expect_gathered(s, TEXTS("merges.txt", "vocab.json"), "vocab.json, merges.txt", true);
    expect_gathered(s, TEXTS("bpe.codes", "vocab.txt", "spm.model"),
                    "vocab.txt, bpe.codes, spm.model", true);
    expect_gathered(s, TEXTS("special_tokens_map.json"), "special_tokens_map.json", false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(tokens_know_their_sequence_word_and_bytes),
        scratch_test(windows_cover_the_last_text),
        scratch_test(windows_need_room),
        scratch_test(text_must_be_utf8),
        scratch_test(limits_come_from_the_settings),
        scratch_test(a_missing_special_token_gets_the_next_id),
        scratch_test(the_mask_has_an_id),
        scratch_test(wordpiece_decodes),
        scratch_test(what_is_saved_loads_alike),
        scratch_test(errors_tell_absent_from_unsupported),
        scratch_test(vocabularies_are_gathered_unless_there_is_a_tokenizer_json),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
