/* Errors, UTF-8, arenas, buffers, maps and progress. */
#include <errno.h>
#include <stdalign.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/checked.h"
#include "base/map.h"
#include "base/progress.h"
#include "base/text.h"
#include "base/utf8.h"
#include "unit.h"

TEST(the_first_error_wins_and_splits_off_its_hint)
{
    error err = {0};
    error_set(&err, ERROR_INPUT, "bad %s\nTry %d.", "file", 7);
    error_set(&err, ERROR_IO, "later\nOther.");
    assert_int_equal(err.kind, ERROR_INPUT);
    assert_string_equal(err.message, "bad file");
    assert_string_equal(err.hint, "Try 7.");
    error_clear(&err);
    assert_no_error(&err);
    assert_string_equal(err.hint, "");
}

TEST(arguments_cannot_start_a_hint_or_reach_the_terminal)
{
    error err = {0};
    error_set(&err, ERROR_INPUT, "bad %s\nRename %s.", "é\n\x1B[2J\xFF", "\xC2\x9B");
    assert_string_equal(err.message, "bad é\\x0a\\x1b[2J\\xff");
    assert_string_equal(err.hint, "Rename \\xc2\\x9b.");
}

TEST(a_long_message_is_cut_between_characters_and_keeps_its_hint)
{
    buffer name = {0};
    for (int i = 0; i < 1000; i++)
        buffer_printf(&name, "語");
    error err = {0};
    error_set(&err, ERROR_INPUT, "x%s\nShorten it.", buffer_text(&name));
    size_t length = strlen(err.message);
    assert_in_range(length, ERROR_MESSAGE_SIZE - 3, ERROR_MESSAGE_SIZE - 1);
    assert_int_equal(utf8_valid_length(err.message, length), length);
    assert_string_equal(err.hint, "Shorten it.");
    buffer_free(&name);
}

TEST(system_errors_get_a_kind)
{
    error missing = {0};
    error full = {0};
    error_set_system(&missing, ENOENT, "open", "a");
    error_set_system(&full, ENOSPC, "write", "b");
    assert_error(&missing, ERROR_NOT_FOUND, "cannot open a: ");
    assert_error(&full, ERROR_IO, "cannot write b: the disk is full");
    assert_non_null(strstr(full.hint, "Free some space"));
}

TEST(utf8_decodes_the_ends_of_each_length)
{
    static const struct {
        const char *text;
        uint32_t code;
    } cases[] = {
        {"\x7F", 0x7F},
        {"\xC2\x80", 0x80},
        {"\xDF\xBF", 0x7FF},
        {"\xE0\xA0\x80", 0x800},
        {"\xED\x9F\xBF", 0xD7FF},
        {"\xEE\x80\x80", 0xE000},
        {"\xEF\xBF\xBF", 0xFFFF},
        {"\xF0\x90\x80\x80", 0x10000},
        {"\xF4\x8F\xBF\xBF", 0x10FFFF},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        size_t length = strlen(cases[i].text);
        uint32_t code = 0;
        assert_int_equal(utf8_decode(cases[i].text, length, &code), length);
        assert_int_equal(code, cases[i].code);
        assert_int_equal(utf8_decode(cases[i].text, length - 1, &code), 0);
    }
    assert_int_equal(utf8_count("aé語🙂", 10), 4);
}

TEST(utf8_refuses_overlong_forms_surrogates_and_strays)
{
    for (const char *const *text = TEXTS("ok\x80", "ok\xC0\x80", "ok\xC1\xBF", "ok\xE0\x9F\xBF",
                                         "ok\xED\xA0\x80", "ok\xED\xBF\xBF", "ok\xF0\x8F\xBF\xBF",
                                         "ok\xF4\x90\x80\x80", "ok\xF8\x88\x80\x80\x80", "ok\xC3(");
         *text; text++)
        assert_int_equal(utf8_valid_length(*text, strlen(*text)), 2);
}

TEST(arena_memory_is_zeroed_aligned_and_distinct)
{
    enum { PIECES = 300 };
    static const char zeros[5000];
    arena memory = {0};
    uint64_t seed = 1;
    for (int i = 0; i < PIECES; i++) {
        size_t size = random_below(&seed, sizeof zeros);
        char *piece = arena_alloc(&memory, size, 1);
        assert_int_equal((uintptr_t)piece % alignof(max_align_t), 0);
        assert_memory_equal(piece, zeros, size);
        memset(piece, 0xFF, size);
    }
    assert_non_null(arena_alloc(&memory, 0, 8));
    assert_null(arena_alloc(&memory, SIZE_MAX / 2 + 2, 2));
    assert_null(arena_alloc(&memory, SIZE_MAX, 1));
    arena_free(&memory);
}

typedef struct note {
    buffer *log;
    const char *name;
} note;

static void write_note(void *resource)
{
    const note *item = resource;
    buffer_list_item(item->log, item->name);
}

TEST(cleanups_run_once_newest_first_while_memory_lives)
{
    arena memory = {0};
    buffer log = {0};
    for (int i = 1; i <= 3; i++) {
        note item = {&log, arena_printf(&memory, "n%d", i)};
        assert_true(arena_defer(&memory, write_note, arena_copy(&memory, &item, sizeof item)));
    }
    arena_free(&memory);
    assert_string_equal(arena_strndup(&memory, "again", 2), "ag");
    arena_free(&memory);
    assert_string_equal(buffer_text(&log), "n3, n2, n1");
    buffer_free(&log);
}

TEST(arrays_keep_their_items_as_they_grow)
{
    arena memory = {0};
    ARRAY(size_t) squares = {0};
    for (size_t i = 0; i < 2000; i++)
        assert_true(array_push(&memory, &squares, i * i));
    assert_int_equal(squares.count, 2000);
    for (size_t i = 0; i < squares.count; i++)
        assert_int_equal(squares.items[i], i * i);
    arena_free(&memory);
}

TEST(a_buffer_stays_failed)
{
    buffer bytes = {0};
    assert_string_equal(buffer_text(&bytes), "");
    buffer_append(&bytes, "kept", 4);
    assert_null(buffer_extend(&bytes, SIZE_MAX));
    buffer_printf(&bytes, "dropped");
    assert_true(bytes.failed);
    assert_string_equal(buffer_text(&bytes), "kept");
    buffer_free(&bytes);
}

TEST(maps_add_replace_and_miss)
{
    arena memory = {0};
    map table = {0};
    char items[1000];
    assert_null(map_get(&table, ""));
    for (size_t i = 0; i < sizeof items; i++)
        assert_true(map_put(&memory, &table, arena_printf(&memory, "layer.%zu", i), items + i));
    for (size_t i = 0; i < sizeof items; i++)
        assert_ptr_equal(map_get(&table, arena_printf(&memory, "layer.%zu", i)), items + i);
    assert_true(map_put(&memory, &table, "layer.7", items));
    assert_ptr_equal(map_get(&table, "layer.7"), items);
    assert_int_equal(table.count, sizeof items);
    assert_null(map_get(&table, "layer."));
    arena_free(&memory);
}

static bool log_until_done(void *user, progress_step step, const char *subject, uint64_t done,
                           uint64_t total)
{
    (void)step;
    buffer_list_item(user, subject);
    return done < total;
}

TEST(progress_is_printable_and_can_cancel)
{
    buffer log = {0};
    progress listener = {log_until_done, &log};
    error err = {0};
    assert_true(progress_report(NULL, PROGRESS_WRITE, "unheard", 0, 0, &err));
    assert_true(progress_report(&listener, PROGRESS_WRITE, "a\rb", 1, 2, &err));
    progress_say(&listener, PROGRESS_WARNING, "%d left", 3);
    assert_false(progress_report(&listener, PROGRESS_WRITE, "c", 2, 2, &err));
    assert_error(&err, ERROR_CANCELLED, "cancelled");
    assert_string_equal(buffer_text(&log), "a\\x0db, 3 left, c");
    buffer_free(&log);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_error_wins_and_splits_off_its_hint),
        cmocka_unit_test(arguments_cannot_start_a_hint_or_reach_the_terminal),
        cmocka_unit_test(a_long_message_is_cut_between_characters_and_keeps_its_hint),
        cmocka_unit_test(system_errors_get_a_kind),
        cmocka_unit_test(utf8_decodes_the_ends_of_each_length),
        cmocka_unit_test(utf8_refuses_overlong_forms_surrogates_and_strays),
        cmocka_unit_test(arena_memory_is_zeroed_aligned_and_distinct),
        cmocka_unit_test(cleanups_run_once_newest_first_while_memory_lives),
        cmocka_unit_test(arrays_keep_their_items_as_they_grow),
        cmocka_unit_test(a_buffer_stays_failed),
        cmocka_unit_test(maps_add_replace_and_miss),
        cmocka_unit_test(progress_is_printable_and_can_cancel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
