/* What verification, calibration and repair rely on in the built-in samples. */
#include "base/checked.h"
#include "base/text.h"
#include "base/utf8.h"
#include "data/samples.h"
#include "unit.h"

static size_t count_words(const char *text)
{
    size_t words = text != NULL;
    for (; text && *text; text++)
        words += *text == ' ';
    return words;
}

static void check_text(const char *text)
{
    assert_true(strlen(text) > 0);
    assert_int_equal(utf8_valid_length(text, strlen(text)), strlen(text));
}

static bool has_script(sample_list list, uint32_t first, uint32_t last)
{
    for (size_t i = 0; i < list.count; i++) {
        uint32_t code = 0;
        utf8_decode(list.items[i].text, strlen(list.items[i].text), &code);
        if (code >= first && code <= last)
            return true;
    }
    return false;
}

/* Gives the number of pairs. */
static size_t check_list(sample_list list)
{
    assert_true(list.count >= 64);
    size_t pairs = 0;
    size_t long_ones = 0;
    for (size_t i = 0; i < list.count; i++) {
        sample item = list.items[i];
        check_text(item.text);
        if (item.pair) {
            check_text(item.pair);
            pairs++;
        }
        size_t words = count_words(item.text) + count_words(item.pair);
        assert_true(words <= 33 || (words >= 55 && words <= 220));
        long_ones += words >= 55;
        for (size_t j = 0; j < i; j++)
            assert_false(text_equal(item.text, list.items[j].text));
    }
    assert_int_equal(long_ones, 3);
    assert_true(has_script(list, 0x0400, 0x04FF)); /* Cyrillic */
    assert_true(has_script(list, 0x0600, 0x06FF)); /* Arabic */
    assert_true(has_script(list, 0x0900, 0x097F)); /* Devanagari */
    assert_true(has_script(list, 0x4E00, 0x9FFF)); /* Han */
    return pairs;
}

TEST(general_samples_have_some_pairs)
{
    assert_in_range(check_list(samples_general()), 8, 12);
}

TEST(entity_samples_have_a_few_pairs)
{
    assert_in_range(check_list(samples_entities()), 3, 6);
}

TEST(every_question_is_short_and_has_a_passage)
{
    sample_list list = samples_questions();
    assert_int_equal(check_list(list), list.count);
    for (size_t i = 0; i < list.count; i++)
        assert_true(count_words(list.items[i].text) < 9);
}

static size_t count_pairs(sample_list list)
{
    size_t pairs = 0;
    for (size_t i = 0; i < list.count; i++) {
        check_text(list.items[i].text);
        if (list.items[i].pair) {
            check_text(list.items[i].pair);
            pairs++;
        }
    }
    return pairs;
}

TEST(calibration_and_repair_have_their_share_of_pairs)
{
    assert_int_equal(count_pairs(samples_calibration()), samples_calibration().count / 4);
    assert_int_equal(count_pairs(samples_repair()), samples_repair().count / 4);
    assert_int_equal(count_pairs(samples_calibration_questions()),
                     samples_calibration_questions().count);
    assert_int_equal(count_pairs(samples_repair_questions()), samples_repair_questions().count);
}

static void check_apart(sample_list a, sample_list b)
{
    for (const sample *x = a.items; x < a.items + a.count; x++) {
        for (const sample *y = b.items; y < b.items + b.count; y++) {
            assert_false(text_equal(x->text, y->text) || text_equal(x->text, y->pair));
            assert_false(text_equal(x->pair, y->text) || text_equal(x->pair, y->pair));
        }
    }
}

TEST(verification_calibration_and_repair_share_no_text)
{
    const struct {
        char use;
        sample_list list;
    } sets[] = {
        {'v', samples_general()},
        {'v', samples_entities()},
        {'v', samples_questions()},
        {'c', samples_calibration()},
        {'c', samples_calibration_questions()},
        {'r', samples_repair()},
        {'r', samples_repair_questions()},
    };
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        for (size_t j = 0; j < i; j++) {
            if (sets[i].use != sets[j].use)
                check_apart(sets[i].list, sets[j].list);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(general_samples_have_some_pairs),
        cmocka_unit_test(entity_samples_have_a_few_pairs),
        cmocka_unit_test(every_question_is_short_and_has_a_passage),
        cmocka_unit_test(calibration_and_repair_have_their_share_of_pairs),
        cmocka_unit_test(verification_calibration_and_repair_share_no_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
