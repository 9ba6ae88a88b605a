/* Ids back to text. The expected texts are those of the `tokenizers` package. */
#include "base/checked.h"
#include "base/text.h"
#include "scratch.h"
#include "tokenizer/tokenizer.h"

static const tokenizer *load(scratch *s, const char *decoder, const char *const *pieces)
{
    const char *vocab = "[\"<mask>\", 0]";
    for (; *pieces; pieces++)
        vocab = arena_printf(&s->memory, "%s, [\"%s\", -1]", vocab, *pieces);
    scratch_write(s, "tokenizer.json",
                  arena_printf(&s->memory,
                               "{\"added_tokens\": [{\"content\": \"<mask>\", \"special\": true}], "
                               "\"decoder\": %s, \"model\": {\"vocab\": [%s]}}",
                               decoder, vocab));
    const tokenizer *t = tokenizer_load(&s->memory, ".", &s->err);
    assert_no_error(&s->err);
    return t;
}

/* Decodes the mask, which is skipped, and then each piece. */
static const char *decode(scratch *s, const char *decoder, const char *const *pieces)
{
    static const int32_t ids[] = {0, 1, 2, 3, 4, 5, 6, 7, 8};
    const tokenizer *t = load(s, decoder, pieces);
    assert_int_equal(tokenizer_mask_id(t), 0);
    return tokenizer_decode(t, &s->memory, ids, COUNT_OF(ids), true, &s->err);
}

SCRATCH_TEST(bytes_are_joined_and_mended)
{
    const char *bytes = "{\"type\": \"ByteLevel\"}";
    assert_string_equal(decode(s, bytes, TEXTS("Ġcaf", "Ã", "©", "a 一")), " caféa 一");
    assert_string_equal(decode(s, bytes, TEXTS("ä¸", "a", "©", "àĢ", "ðŁĺ")), "�a����");
    assert_string_equal(decode(s, bytes, TEXTS("aĀb")), "a�b"); /* the package keeps the NUL */
}

SCRATCH_TEST(metaspace_drops_the_space_that_it_added)
{
    const char *const *pieces = TEXTS("▁a", "b", "▁c");
    const char *stage = "{\"type\": \"Metaspace\", \"replacement\": \"▁\"}";
    assert_string_equal(decode(s, stage, pieces), "ab c");
    stage = "{\"type\": \"Metaspace\", \"replacement\": \"▁\", \"prepend_scheme\": \"never\"}";
    assert_string_equal(decode(s, stage, pieces), " ab c");
}

SCRATCH_TEST(other_decoders)
{
    assert_string_equal(decode(s, "null", TEXTS("a", "##b")), "a ##b");
    assert_string_equal(decode(s, "{\"type\": \"BPEDecoder\"}", TEXTS("a</w>", "b", "c</w>")),
                        "a bc");
    const char *several =
        "{\"type\": \"Sequence\", \"decoders\": ["
        "{\"type\": \"Replace\", \"pattern\": {\"String\": \"▁\"}, \"content\": \" \"}, "
        "{\"type\": \"ByteFallback\"}, {\"type\": \"Fuse\"}, "
        "{\"type\": \"Strip\", \"content\": \" \", \"start\": 1, \"stop\": 2}]}";
    const char *const *pieces = TEXTS("▁▁a", "<0xC3>", "<0xA9>", "b", "<0x41>", "<0xFF>", "▁");
    assert_string_equal(decode(s, several, pieces), " aéb��");
}

SCRATCH_TEST(an_unknown_decoder_is_refused_by_name)
{
    assert_null(decode(s, "{\"type\": \"Novel\"}", TEXTS("a")));
    scratch_expect(s, ERROR_UNSUPPORTED, "decoder is Novel");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(bytes_are_joined_and_mended),
        scratch_test(metaspace_drops_the_space_that_it_added),
        scratch_test(other_decoders),
        scratch_test(an_unknown_decoder_is_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
