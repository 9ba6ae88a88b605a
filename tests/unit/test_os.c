/* Paths, files, encodings and threads. */
#include <fcntl.h>
#include <math.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "base/checked.h"
#include "base/text.h"
#include "os/clock.h"
#include "os/encoding.h"
#include "os/lock.h"
#include "os/pages.h"
#include "os/threads.h"
#include "scratch.h"

TEST(only_plain_relative_names_stay_inside)
{
    for (const char *const *name = TEXTS("a", "a/b.bin", ".hidden", "a..b", "..a", "...", "a/.b");
         *name; name++)
        assert_true(path_stays_inside(*name));
    for (const char *const *name = TEXTS("", ".", "..", "/", "/a", "a/", "a//b", "./a", "../a",
                                         "a/..", "a/../b", "a/./b", "a\\b");
         *name; name++)
        assert_false(path_stays_inside(*name));
}

SCRATCH_TEST(paths_join_and_split)
{
    assert_string_equal(path_join(&s->memory, "a", "b"), "a/b");
    assert_string_equal(path_join(&s->memory, "/", "b"), "/b");
    assert_string_equal(path_join(&s->memory, "", "b"), "b");
    assert_string_equal(path_parent(&s->memory, "a/b/c"), "a/b");
    assert_string_equal(path_parent(&s->memory, "/a"), "/");
    assert_string_equal(path_parent(&s->memory, "a"), ".");
    assert_string_equal(path_name("a/b.c"), "b.c");
}

SCRATCH_TEST(folders_are_made_and_listed_in_order)
{
    assert_true(folder_create("top//b/deep/", &s->err));
    scratch_write(s, "top/c", "");
    scratch_write(s, "top/.a", "");
    string_list names = {0};
    assert_true(folder_list(&s->memory, "top", &names, &s->err));
    assert_int_equal(names.count, 3);
    assert_string_equal(names.items[0], ".a");
    assert_string_equal(names.items[1], "b");
    assert_string_equal(names.items[2], "c");
    assert_false(folder_create("top/c/d", &s->err));
    scratch_expect(s, ERROR_IO, "top/c: a file has that name");
}

SCRATCH_TEST(removing_a_folder_spares_what_its_links_point_to)
{
    scratch_write(s, "precious/file", "x");
    scratch_write(s, "doomed/inner/file", "x");
    assert_int_equal(symlink("../precious", "doomed/link"), 0);
    assert_true(path_same("doomed/link", "precious"));
    folder_remove("doomed");
    assert_false(path_is_folder("doomed"));
    assert_true(path_is_file("precious/file"));
}

SCRATCH_TEST(files_are_written_and_read_by_offset)
{
    file *target = file_create(&s->memory, "f", 6, &s->err);
    assert_true(file_write(target, 4, "ef", 2, &s->err) && file_write(target, 0, "ab", 2, &s->err));
    assert_true(file_close(target, &s->err));
    size_t size = 0;
    assert_memory_equal(file_load(&s->memory, "f", &size, &s->err), "ab\0\0ef", 7);
    assert_int_equal(size, 6);
    char bytes[4];
    assert_false(file_read(file_open(&s->memory, "f", &s->err), 4, bytes, 4, &s->err));
    scratch_expect(s, ERROR_INPUT, "f is truncated");
}

SCRATCH_TEST(a_file_is_resumed_but_not_through_a_link)
{
    file *part = file_resume(&s->memory, scratch_write(s, "part", "abc"), &s->err);
    assert_int_equal(part->size, 3);
    assert_true(file_resize(part, 2, &s->err) && file_write(part, part->size, "z", 1, &s->err) &&
                file_sync(part, &s->err) && path_rename("part", "whole", &s->err));
    assert_string_equal(file_load(&s->memory, "whole", &(size_t){0}, &s->err), "abz");
    assert_true(path_is_missing("part") && isinf(path_age("part")));
    assert_true(!path_is_missing("whole") && isfinite(path_age("whole")));

    assert_true(path_link("whole", "link"));
    assert_null(file_resume(&s->memory, "link", &s->err));
    scratch_expect(s, ERROR_IO, "cannot create link");
}

SCRATCH_TEST(a_lock_lasts_as_long_as_its_arena)
{
    arena first = {0};
    bool busy = true;
    assert_true(lock_try(&first, "lock", &busy, &s->err) && !busy);
    assert_true(lock_try(&s->memory, "lock", &busy, &s->err) && busy);
    arena_free(&first);
    assert_true(lock_try(&s->memory, "lock", &busy, &s->err) && !busy);
}

SCRATCH_TEST(discarding_pages_spares_their_neighbours)
{
    enum { EDGE = 100, SIZE = 300000 };
    char *bytes = arena_alloc(&s->memory, SIZE, 1);
    memset(bytes, 1, SIZE);
    pages_discard(bytes + EDGE, SIZE - 2 * EDGE);
    assert_null(memchr(bytes, 0, EDGE));
    assert_null(memchr(bytes + SIZE - EDGE, 0, EDGE));
}

SCRATCH_TEST(a_file_closes_with_its_arena)
{
    int descriptor = file_open(&s->memory, scratch_write(s, "f", ""), &s->err)->descriptor;
    assert_int_equal(fcntl(descriptor, F_GETFD), FD_CLOEXEC);
    arena_free(&s->memory);
    assert_int_equal(fcntl(descriptor, F_GETFD), -1);
}

SCRATCH_TEST(what_is_not_a_real_file_is_named)
{
    assert_null(file_open(&s->memory, "missing", &s->err));
    scratch_expect(s, ERROR_NOT_FOUND, "cannot open missing");
    assert_null(file_open(&s->memory, ".", &s->err));
    scratch_expect(s, ERROR_INPUT, "a folder, not a file");
    assert_int_equal(mkfifo("pipe", 0600), 0);
    assert_null(file_open(&s->memory, "pipe", &s->err));
    scratch_expect(s, ERROR_INPUT, "not a regular file");

    scratch_write(s, "weights", "version https://git-lfs.github.com/spec/v1\nsize 12\n");
    assert_null(file_open(&s->memory, "weights", &s->err));
    assert_non_null(strstr(s->err.hint, "git lfs pull"));
    scratch_expect(s, ERROR_INPUT, "weights is a Git LFS pointer");
}

SCRATCH_TEST(a_copy_is_whole_even_onto_itself)
{
    enum { SIZE = 100001 };
    uint8_t *bytes = arena_alloc(&s->memory, SIZE, 1);
    uint64_t seed = 1;
    for (size_t i = 0; i < SIZE; i++)
        bytes[i] = (uint8_t)random_next(&seed);
    assert_true(file_save("a", bytes, SIZE, &s->err));
    assert_int_equal(symlink("b", "link"), 0);
    assert_true(file_copy("a", "b", &s->err));
    assert_true(file_copy("b", "link", &s->err));
    size_t size = 0;
    const char *copy = file_load(&s->memory, "b", &size, &s->err);
    assert_int_equal(size, SIZE);
    assert_memory_equal(copy, bytes, SIZE);
}

#define BYTES(text) text, sizeof(text) - 1

SCRATCH_TEST(every_marked_encoding_gives_the_same_text)
{
    static const struct {
        const char *bytes;
        size_t size;
    } cases[] = {
        {BYTES("é🙂")},
        {BYTES("\xEF\xBB\xBFé🙂")},
        {BYTES("\xFF\xFE\xE9\0\x3D\xD8\x42\xDE")},
        {BYTES("\xFE\xFF\0\xE9\xD8\x3D\xDE\x42")},
        {BYTES("\xFF\xFE\0\0\xE9\0\0\0\x42\xF6\x01\0")},
        {BYTES("\0\0\xFE\xFF\0\0\0\xE9\0\x01\xF6\x42")},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        size_t size = cases[i].size;
        const char *text = encoding_to_utf8(&s->memory, "t", cases[i].bytes, &size, &s->err);
        assert_no_error(&s->err);
        assert_int_equal(size, 6);
        assert_memory_equal(text, "é🙂", size);
    }
}

SCRATCH_TEST(other_encodings_are_refused)
{
    size_t size = 7;
    assert_null(encoding_to_utf8(&s->memory, "t", "ok\ncaf\xE9", &size, &s->err));
    scratch_expect(s, ERROR_INPUT, "t is not UTF-8 text: line 2 has the byte 0xE9");
    size = 4;
    assert_null(encoding_to_utf8(&s->memory, "t", "\xFF\xFE\x3D\xD8", &size, &s->err));
    scratch_expect(s, ERROR_INPUT, "t starts as UTF-16LE text but is not");
}

enum { JOBS = 500, THREADS = 4 };

static bool count_run(void *context, size_t job, size_t worker, error *err)
{
    atomic_fetch_add((atomic_int *)context + job, 1);
    if (worker >= THREADS)
        error_set(err, ERROR_INTERNAL, "worker %zu", worker);
    return !failed(err);
}

TEST(every_job_runs_once)
{
    static atomic_int runs[JOBS];
    error err = {0};
    assert_true(parallel_for(THREADS, 0, count_run, runs, &err));
    assert_true(parallel_for(THREADS, JOBS, count_run, runs, &err));
    for (size_t i = 0; i < JOBS; i++)
        assert_int_equal(atomic_load(&runs[i]), 1);
    assert_int_equal(thread_count(3), 3);
    assert_true(thread_count(0) >= 1);
}

/* Job 10 fails only after a later one has. The deadline is for a system that refuses threads. */
static bool fail_out_of_order(void *context, size_t job, size_t worker, error *err)
{
    (void)worker;
    atomic_int *later_failures = context;
    double deadline = clock_seconds() + 5;
    while (job == 10 && atomic_load(later_failures) == 0 && clock_seconds() < deadline)
        sched_yield();
    if (job > 10)
        atomic_fetch_add(later_failures, 1);
    if (job >= 10)
        error_set(err, ERROR_IO, "job %zu", job);
    return !failed(err);
}

TEST(the_earliest_failure_is_reported_and_stops_the_rest)
{
    for (int round = 0; round < 20; round++) {
        atomic_int later_failures = 0;
        error err = {0};
        assert_false(parallel_for(THREADS, JOBS, fail_out_of_order, &later_failures, &err));
        assert_error(&err, ERROR_IO, "job 10");
        assert_true(atomic_load(&later_failures) < THREADS);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_plain_relative_names_stay_inside),
        scratch_test(paths_join_and_split),
        scratch_test(folders_are_made_and_listed_in_order),
        scratch_test(removing_a_folder_spares_what_its_links_point_to),
        scratch_test(files_are_written_and_read_by_offset),
        scratch_test(a_file_is_resumed_but_not_through_a_link),
        scratch_test(a_lock_lasts_as_long_as_its_arena),
        scratch_test(discarding_pages_spares_their_neighbours),
        scratch_test(a_file_closes_with_its_arena),
        scratch_test(what_is_not_a_real_file_is_named),
        scratch_test(a_copy_is_whole_even_onto_itself),
        scratch_test(every_marked_encoding_gives_the_same_text),
        scratch_test(other_encodings_are_refused),
        cmocka_unit_test(every_job_runs_once),
        cmocka_unit_test(the_earliest_failure_is_reported_and_stops_the_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
