/* Where ONNX Runtime is looked for, with empty files in its place. */
#include "base/checked.h"
#include "base/text.h"
#include "os/loader.h"
#include "os/process.h"
#include "runtime/runtime.h"
#include "runtime/search.h"
#include "scratch.h"

#define WHEEL "/lib/python3.11/site-packages/onnxruntime/capi/libonnxruntime.so.1.24.2"

static void set_all(const char *value)
{
    for (const char *const *name = TEXTS("VIRTUAL_ENV", "CONDA_PREFIX", "PATH", "HOME",
                                         "PYTHONUSERBASE", "LD_LIBRARY_PATH");
         *name; name++)
        assert_int_equal(setenv(*name, value, 1), 0);
}

/* What was found, but for what this system itself has installed. */
static string_list found_here(scratch *s, const char *program)
{
    string_list found = {0};
    assert_true(search_usual(&s->memory, program, &found, &s->err));
    while (found.count > 0 && found.items[found.count - 1][0] == '/' &&
           !text_starts_with(found.items[found.count - 1], s->folder))
        found.count--;
    return found;
}

SCRATCH_TEST(places_come_in_order)
{
    static const char *const order[] = {
        "app/bin/libonnxruntime.so",
        "app/lib/libonnxruntime.so.1",
        "app/.venv" WHEEL,
        "app" WHEEL,
        "venv" WHEEL,
        "conda/lib/libonnxruntime.1.24.2.dylib",
        "conda" WHEEL,
        "first/lib/python3/dist-packages/onnxruntime/capi/libonnxruntime.so.1.20.1",
        "second" WHEEL,
        "home/.local" WHEEL,
        "libraries/libonnxruntime.so",
    };
    for (size_t i = 0; i < COUNT_OF(order); i++)
        scratch_write(s, order[i], "");
    scratch_write(s, "app/bin/libonnxruntime_providers_shared.so", "");
    scratch_write(s, "app/bin/libonnxruntime.so.debug", "");
    set_all("");
    setenv("VIRTUAL_ENV", scratch_path(s, "venv"), 1);
    setenv("CONDA_PREFIX", scratch_path(s, "conda"), 1);
    setenv("HOME", scratch_path(s, "home"), 1);
    setenv("LD_LIBRARY_PATH", scratch_path(s, "libraries"), 1);
    const char *path = arena_printf(&s->memory, "%s/venv/bin:%s/first/bin/::%s/second/bin",
                                    s->folder, s->folder, s->folder);
    setenv("PATH", path, 1);

    string_list found = found_here(s, scratch_path(s, "app/bin/onnxpress"));
    assert_int_equal(found.count, COUNT_OF(order));
    for (size_t i = 0; i < COUNT_OF(order); i++)
        assert_string_equal(found.items[i], scratch_path(s, order[i]));
}

SCRATCH_TEST(the_current_directory_is_never_searched)
{
    for (const char *const *name =
             TEXTS("libonnxruntime.so", "lib/libonnxruntime.so", "bin/libonnxruntime.so", "." WHEEL,
                   ".venv" WHEEL, ".local" WHEEL);
         *name; name++)
        scratch_write(s, *name, "");
    set_all("");
    assert_int_equal(found_here(s, NULL).count, 0);
    for (const char *const *value = TEXTS(".", ":", "bin", "./bin", ".venv", ".venv/bin",
                                          "/nowhere:", "/nowhere::/nothing", "/nowhere;.");
         *value; value++) {
        set_all(*value);
        assert_int_equal(found_here(s, NULL).count, 0);
        assert_false(loader_is_safe_to_ask());
    }
}

SCRATCH_TEST(a_chosen_place_may_be_a_file_or_a_folder_above_it)
{
    const char *library = scratch_write(s, "venv" WHEEL, "");
    for (const char *const *place = TEXTS(library, "venv", "venv/lib/python3.11/site-packages",
                                          "venv/lib/python3.11/site-packages/onnxruntime/",
                                          "venv/lib/python3.11/site-packages/onnxruntime/capi");
         *place; place++) {
        string_list found = {0};
        assert_true(search_chosen(&s->memory, *place, &found, &s->err));
        assert_int_equal(found.count, 1);
        assert_string_equal(found.items[0], library);
    }
}

SCRATCH_TEST(a_wrong_choice_is_the_error)
{
    setenv("ONNXPRESS_ORT", "missing", 1);
    assert_null(runtime_open(&s->memory, &s->err));
    scratch_expect(s, ERROR_RUNTIME, "ONNXPRESS_ORT is missing, which cannot be opened");

    setenv("ONNXPRESS_ORT", s->folder, 1);
    assert_null(runtime_open(&s->memory, &s->err));
    scratch_expect(s, ERROR_RUNTIME, "holds no ONNX Runtime library");

    const char *library = scratch_write(s, "libonnxruntime.so", "not a library");
    assert_null(runtime_open(&s->memory, &s->err));
    assert_non_null(strstr(s->err.hint, "pip install"));
    scratch_expect(s, ERROR_RUNTIME, library);
}

SCRATCH_TEST(the_program_knows_its_path)
{
    assert_string_equal(path_name(process_program(&s->memory)), "test_runtime_search");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(places_come_in_order),
        scratch_test(the_current_directory_is_never_searched),
        scratch_test(a_chosen_place_may_be_a_file_or_a_folder_above_it),
        scratch_test(a_wrong_choice_is_the_error),
        scratch_test(the_program_knows_its_path),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
