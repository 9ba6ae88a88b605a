/* The labels, answers and tags of sample files. tests/test_sample_files.py has their texts. */
#include "data/inputs.h"
#include "scratch.h"

static input_list load_as(scratch *s, const char *name, const char *content, text_columns columns)
{
    input_list rows = {0};
    bool ok = inputs_load(&s->memory, scratch_write(s, name, content), &columns, &rows, &s->err);
    assert_true(ok != failed(&s->err));
    return rows;
}

static input_list load(scratch *s, const char *name, const char *content)
{
    return load_as(s, name, content, (text_columns){.wants_gold = true});
}

/* `expected` has "|" after each text and "/" after each row. */
static void check(scratch *s, input_list rows, gold_kind kind, const char *expected)
{
    assert_no_error(&s->err);
    const char *all = "";
    for (size_t i = 0; i < rows.count; i++) {
        const gold *g = rows.items[i].gold;
        assert_int_equal(g->kind, kind);
        for (size_t k = 0; k < g->texts.count; k++)
            all = arena_printf(&s->memory, "%s%s|", all, g->texts.items[k]);
        for (size_t k = 0; k < g->words.count; k++) {
            tagged_word w = g->words.items[k];
            all = arena_printf(&s->memory, "%s%.*s=%s|", all, (int)(w.end - w.start),
                               rows.items[i].text.bytes + w.start, w.tag);
        }
        all = arena_printf(&s->memory, "%s/", all);
    }
    assert_string_equal(all, expected);
}

SCRATCH_TEST(labels_are_names_or_numbers)
{
    check(s, load(s, "a.csv", "Sentiment,text\n good ,a\n1,b\n"), GOLD_LABEL, "good|/1|/");
    check(s, load(s, "a.csv", "text,score,label\na,0.5,x\n"), GOLD_LABEL, "x|/");
    check(s,
          load(s, "a.json",
               "[{\"text\":\"a\",\"label\":2},{\"text\":\"b\",\"label\":0.25},{\"text\":\"c\","
               "\"label\":true}]"),
          GOLD_LABEL, "2|/0.25|/true|/");
    check(s, load(s, "a.json", "{\"text\":[\"a\",\"b\"],\"class\":[\"x\",\"y\"]}"), GOLD_LABEL,
          "x|/y|/");
    text_columns numbered = {.text = "2", .label = "1", .wants_gold = true};
    check(s, load_as(s, "a.tsv", "1\ta\n0\tb\n", numbered), GOLD_LABEL, "1|/0|/");
}

SCRATCH_TEST(a_decimal_comma_becomes_a_point_where_it_cannot_part_classes)
{
    check(s, load(s, "a.csv", "text;label\na;3,5\nb;-0,25\nc;x,y\n"), GOLD_LABEL,
          "3.5|/-0.25|/x,y|/");
    check(s, load(s, "a.tsv", "text\tscore\na\t3,5\n"), GOLD_LABEL, "3.5|/");
    check(s, load(s, "a.tsv", "text\tlabel\na\t3,5\n"), GOLD_LABEL, "3,5|/");
}

SCRATCH_TEST(a_row_may_have_a_list_of_labels)
{
    check(
        s,
        load(s, "a.jsonl", "{\"text\":\"a\",\"labels\":[\"x\",3]}\n{\"text\":\"b\",\"labels\":[]}"),
        GOLD_LABEL_LIST, "x|3|//");
    check(s, load(s, "a.csv", "text,labels\na,\"['x', 'y']\"\nb,[]\n"), GOLD_LABEL_LIST, "x|y|//");
}

SCRATCH_TEST(answers_come_in_every_shape_of_squad)
{
    input_list rows = load(s, "a.json",
                           "{\"data\":[{\"paragraphs\":[{\"context\":\"c\",\"qas\":["
                           "{\"question\":\"q\",\"answers\":[{\"text\":\"x\"},{\"text\":\"y\"}]},"
                           "{\"question\":\"r\",\"answers\":[],\"is_impossible\":true,\"plausible_"
                           "answers\":[{\"text\":\"z\"}]}]}]}]}");
    check(s, rows, GOLD_ANSWERS, "x|y|//");
    assert_ptr_equal(rows.items[0].pair.bytes, rows.items[1].pair.bytes);
    rows = load(s, "a.jsonl",
                "{\"question\":\"q\",\"context\":\"c\",\"answers\":{\"text\":[\"x\"]}}\n"
                "{\"question\":\"q\",\"context\":\"c\",\"answers\":{\"text\":[]}}\n");
    check(s, rows, GOLD_ANSWERS, "x|//");
    check(s, load(s, "a.csv", "question,context,answer\nq,c,x\nq,c,\n"), GOLD_ANSWERS, "x|//");
}

SCRATCH_TEST(tags_keep_the_bytes_of_their_words)
{
    check(s,
          load(s, "a.jsonl", "{\"text\":\"K\",\"tokens\":[\"Köln\",\"a b\"],\"ner_tags\":[5,0]}"),
          GOLD_TAGS, "Köln=5|a b=0|/");
    check(s, load(s, "a.json", "{\"tokens\":[[\"a\"],[\"b\"]],\"labels\":[[\"O\"],[\"B-X\"]]}"),
          GOLD_TAGS, "a=O|/b=B-X|/");
    load(s, "a.jsonl", "{\"tokens\":[\"a\",\"b\"],\"tags\":[\"O\"]}");
    scratch_expect(s, ERROR_INPUT, "line 1 has 2 words but 1 tags");
}

SCRATCH_TEST(gold_is_demanded_only_when_wanted)
{
    static const char *const cases[][3] = {
        {"a.csv", "text,label\na,1\nb,\n", "line 3 has no \"label\""},
        {"a.csv", "text,kind\na,1\n", "no column with a usual name for labels"},
        {"a.csv", "text,class,score\na,1,2\n", "could hold the labels"},
        {"a.txt", "a\n", "has no labels"},
        {"a.json", "[\"a\"]", "row 1 is a text without a label"},
        {"a.jsonl", "{\"text\":\"\",\"label\":1}", "line 1 has no \"text\""},
        {"a.jsonl", "{\"text\":\"a\",\"label\":1}\n{\"text\":\"b\"}", "line 2 has no \"label\""},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        input_list rows = load_as(s, cases[i][0], cases[i][1], (text_columns){0});
        assert_no_error(&s->err);
        assert_true(rows.count > 0 && !rows.items[0].gold);
        load(s, cases[i][0], cases[i][1]);
        scratch_expect(s, ERROR_INPUT, cases[i][2]);
    }
}

SCRATCH_TEST(rows_know_the_line_where_they_start)
{
    input_list rows = load(s, "a.csv", "Title\r\n\r\ntext,label\r\n\"a\r\nb\",1\r\n\r\nc,0\r\n");
    assert_int_equal(rows.count, 2);
    for (size_t i = 0; i < rows.count; i++) {
        assert_string_equal(rows.items[i].unit, "line");
        assert_int_equal(rows.items[i].number, i == 0 ? 4 : 7);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(labels_are_names_or_numbers),
        scratch_test(a_decimal_comma_becomes_a_point_where_it_cannot_part_classes),
        scratch_test(a_row_may_have_a_list_of_labels),
        scratch_test(answers_come_in_every_shape_of_squad),
        scratch_test(tags_keep_the_bytes_of_their_words),
        scratch_test(gold_is_demanded_only_when_wanted),
        scratch_test(rows_know_the_line_where_they_start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
