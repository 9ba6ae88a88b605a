/* Reading JSON, its errors, and writing it. */
#include <math.h>

#include "base/checked.h"
#include "scratch.h"
#include "json/write.h"

static json parse(scratch *s, const char *text)
{
    return json_parse(&s->memory, "c.json", text, strlen(text), &s->err);
}

SCRATCH_TEST(values_and_fallbacks)
{
    json root =
        parse(s, "{\"n\": 512.0, \"on\": true, \"none\": null, \"s\": \"a\\u0000\\u00e9\"}");
    assert_int_equal(json_as_int(json_get(root, "n"), 0), 512);
    assert_true(json_as_bool(json_get(root, "on"), false));
    assert_int_equal(json_string_length(json_get(root, "s")), 4);
    assert_memory_equal(json_as_string(json_get(root, "s"), NULL), "a\0é", 5);
    assert_int_equal(json_as_int(json_get(root, "none"), 7), 7);
    assert_int_equal(json_as_int(json_at(json_get(json_get(root, "x"), "y"), 3), 8), 8);
    assert_true(json_has(root, "none"));
    assert_false(json_has(root, "x"));
    assert_int_equal(json_count(json_get((json){0}, "x")), 0);
    assert_no_error(&s->err);
}

SCRATCH_TEST(members_come_in_the_order_written)
{
    const char *keys = "";
    for (json_member m = json_first(parse(s, "{\"z\": 1, \"a\": null, \"m\": 3}")); m.key;
         m = json_next(m))
        keys = arena_printf(&s->memory, "%s%s%d", keys, m.key, (int)json_as_int(m.value, 0));
    assert_string_equal(keys, "z1a0m3");
}

SCRATCH_TEST(what_python_and_editors_write_is_read)
{
    json list =
        parse(s, "\xEF\xBB\xBF[NaN, -Infinity, 1000000000000000019884624838656, -1e30]\r\n");
    assert_true(isnan(json_as_number(json_at(list, 0), 0)));
    assert_true(json_as_number(json_at(list, 1), 0) == -INFINITY);
    assert_true(json_as_int(json_at(list, 2), 0) == INT64_MAX);
    assert_true(json_as_int(json_at(list, 3), 0) == INT64_MIN);
    assert_false(json_present(json_at(list, 4)));
    assert_int_equal(json_as_int(parse(s, "42"), 0), 42);
    assert_int_equal(json_count(json_parse(&s->memory, "c", "\xFF\xFE[\0001\0]\0", 8, &s->err)), 1);
    assert_no_error(&s->err);
}

SCRATCH_TEST(errors_say_where)
{
    json root = parse(s, "{\"skipped\": [[1]], \"a\": {\"b\": [0, {\"c\": 1.5}]}, \"t\": \"x\"}");
    json inner = json_at(json_get(json_get(root, "a"), "b"), 1);
    assert_int_equal(json_as_int(json_get(inner, "c"), 9), 9);
    scratch_expect(s, ERROR_INPUT, "c.json: a.b[1].c should be a whole number, not 1.5");
    assert_null(json_as_string(inner, NULL));
    scratch_expect(s, ERROR_INPUT, "c.json: a.b[1] should be a string, not an object");
    assert_int_equal(json_count(json_get(root, "t")), 0);
    scratch_expect(s, ERROR_INPUT, "c.json: t should be a list, not \"x\"");
    json_need(inner, "d");
    scratch_expect(s, ERROR_INPUT, "c.json: a.b[1] has no \"d\"");
    json_need(root, "d");
    scratch_expect(s, ERROR_INPUT, "c.json has no \"d\"");
    json_complain(json_get(root, "t"), ERROR_UNSUPPORTED, "is %s\nUse %s.", "odd\n", "y");
    assert_string_equal(s->err.hint, "Use y.");
    scratch_expect(s, ERROR_UNSUPPORTED, "c.json: t is odd\\x0a");
}

SCRATCH_TEST(damaged_text_is_explained)
{
    static const char *const cases[][2] = {
        {"", "it is empty"},
        {" \n", "it is empty"},
        {"null", "it holds only null"},
        {"{\"a\": [1, 2", "it is cut short"},
        {"{\"a\": \"b", "it is cut short"},
        {"{} {}", "more follows the end"},
        {"{\n\"a\": 1,\n\"b\" 2\n}", "at line 3"},
        {"<html>", "c.json is not valid JSON"},
        {"{\"a\": \"\xE9\"}", "is not UTF-8"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(json_present(parse(s, cases[i][0])));
        scratch_expect(s, ERROR_INPUT, cases[i][1]);
    }
    char deep[10000] = {0};
    memset(deep, '[', sizeof deep - 1);
    assert_false(json_present(parse(s, deep)));
    scratch_expect(s, ERROR_UNSUPPORTED, "limit of 64 levels");
}

SCRATCH_TEST(numbers_print_as_json_allows)
{
    json list = json_new_array(&s->memory, &s->err);
    json_put_int(list, NULL, INT64_MIN);
    json_put_number(list, NULL, 2, 9);
    json_put_number(list, NULL, 0.1F, 9);
    json_put_number(list, NULL, 1e-7, 3);
    json_put_number(list, NULL, NAN, 9);
    json_put_number(list, NULL, 0x1p200, 99);
    assert_string_equal(json_print(&s->memory, list, JSON_ONE_LINE),
                        "[-9223372036854775808,2.0,0.100000001,1e-07,null,1.6069380442589903e+60]");
}

SCRATCH_TEST(printed_text_is_safe_on_a_terminal)
{
    json list = json_new_array(&s->memory, &s->err);
    json_put_string(list, NULL, "a/\"é£\n\x1B\x7F\xC2\x9B");
    json_put_string(list, NULL, "caf\xE9");
    json_put_text(list, NULL, "a\0b", 3);
    json_put_string(list, NULL, NULL);
    assert_string_equal(json_print(&s->memory, list, JSON_ONE_LINE),
                        "[\"a/\\\"é£\\n\\u001b\\u007f\\u009b\",\"caf\\\\xe9\",\"a\\u0000b\",null]");
}

SCRATCH_TEST(a_saved_document_loads_again)
{
    json root = json_new_object(&s->memory, &s->err);
    json_put_bool(json_put_object(root, "a"), "b", true);
    arena other = {0};
    json_put(root, "shared", json_parse(&other, "other", "[1]", 3, &s->err));
    arena_free(&other);
    assert_true(json_save(root, "r.json"));

    size_t size = 0;
    assert_string_equal(file_load(&s->memory, "r.json", &size, &s->err),
                        "{\n  \"a\": {\n    \"b\": true\n  },\n  \"shared\": [\n    1\n  ]\n}\n");
    assert_int_equal(json_count(json_load_optional(&s->memory, ".", "r.json", &s->err)), 2);
    assert_false(json_present(json_load_optional(&s->memory, ".", "none.json", &s->err)));
    assert_no_error(&s->err);

    assert_false(json_present(json_load(&s->memory, "none.json", &s->err)));
    assert_null(json_print(&s->memory, root, JSON_INDENTED));
    scratch_expect(s, ERROR_NOT_FOUND, "none.json");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(values_and_fallbacks),
        scratch_test(members_come_in_the_order_written),
        scratch_test(what_python_and_editors_write_is_read),
        scratch_test(errors_say_where),
        scratch_test(damaged_text_is_explained),
        scratch_test(numbers_print_as_json_allows),
        scratch_test(printed_text_is_safe_on_a_terminal),
        scratch_test(a_saved_document_loads_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
