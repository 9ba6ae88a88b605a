#include "runtime/search.h"

#include <stdlib.h>

#include "base/text.h"
#include "os/path.h"

typedef struct search {
    arena *memory;
    string_list *found;
    bool out_of_memory;
} search;

/* Below, a folder is NULL when there is none, and looking in it finds nothing. */

static const char *kept(search *s, const char *text)
{
    s->out_of_memory |= !text;
    return text;
}

static const char *inside(search *s, const char *folder, const char *name)
{
    return folder ? kept(s, path_join(s->memory, folder, name)) : NULL;
}

static const char *above(search *s, const char *path)
{
    return path ? kept(s, path_parent(s->memory, path)) : NULL;
}

static const char *absolute_variable(const char *name)
{
    const char *value = getenv(name);
    return value && value[0] == '/' ? value : NULL;
}

/* A folder that cannot be read is like an empty one. */
static string_list names_in(search *s, const char *folder)
{
    string_list names = {0};
    error err = {0};
    if (folder && !folder_list(s->memory, folder, &names, &err))
        s->out_of_memory |= err.kind == ERROR_MEMORY;
    return names;
}

/* libonnxruntime.so, libonnxruntime.so.1.24.2, libonnxruntime.1.24.2.dylib and their like. */
static bool is_library_name(const char *name)
{
    static const char start[] = "libonnxruntime.";
    static const char version[] = ".0123456789";
    if (!text_starts_with(name, start))
        return false;
    name += sizeof start - 1;
    if (text_starts_with(name, "so"))
        return name[2 + strspn(name + 2, version)] == '\0';
    return text_equal(name + strspn(name, version), "dylib");
}

static void add_file(search *s, const char *path)
{
    if (!path || !path_is_file(path))
        return;
    for (size_t i = 0; i < s->found->count; i++) {
        if (path_same(s->found->items[i], path))
            return;
    }
    s->out_of_memory |= !array_push(s->memory, s->found, path);
}

static void look_in_folder(search *s, const char *folder)
{
    string_list names = names_in(s, folder);
    for (size_t i = 0; i < names.count; i++) {
        if (is_library_name(names.items[i]))
            add_file(s, inside(s, folder, names.items[i]));
    }
}

/* The wheel, under <prefix>/lib/python3.N. Debian calls the folder of packages dist-packages. */
static void look_in_python(search *s, const char *prefix)
{
    for (const char *const *lib = TEXTS("lib", "lib64"); *lib; lib++) {
        const char *folder = inside(s, prefix, *lib);
        string_list names = names_in(s, folder);
        for (size_t i = 0; i < names.count; i++) {
            if (!text_starts_with(names.items[i], "python"))
                continue;
            const char *python = inside(s, folder, names.items[i]);
            look_in_folder(s, inside(s, python, "site-packages/onnxruntime/capi"));
            look_in_folder(s, inside(s, python, "dist-packages/onnxruntime/capi"));
        }
    }
}

static void look_in_prefix(search *s, const char *prefix)
{
    look_in_folder(s, inside(s, prefix, "lib"));
    look_in_python(s, prefix);
}

static void look_above_programs(search *s, const char *folder)
{
    look_in_python(s, above(s, folder));
}

/* Visits the absolute folders in a list such as PATH. */
static void look_along(search *s, const char *list, void (*look)(search *s, const char *folder))
{
    while (list && *list) {
        size_t length = strcspn(list, ":");
        size_t trimmed = length;
        while (trimmed > 1 && list[trimmed - 1] == '/')
            trimmed--;
        if (list[0] == '/')
            look(s, kept(s, arena_strndup(s->memory, list, trimmed)));
        list += length + (list[length] == ':');
    }
}

static void look_in_user_site(search *s)
{
    const char *home = absolute_variable("HOME");
    const char *base = absolute_variable("PYTHONUSERBASE");
    look_in_python(s, base ? base : inside(s, home, ".local"));

    const char *macos = inside(s, home, "Library/Python");
    string_list versions = names_in(s, macos);
    for (size_t i = 0; i < versions.count; i++)
        look_in_python(s, inside(s, macos, versions.items[i]));
}

bool search_usual(arena *memory, const char *program, string_list *found, error *err)
{
    search s = {memory, found};
    const char *folder = above(&s, program);
    const char *prefix = above(&s, folder);
    look_in_folder(&s, folder);
    look_in_folder(&s, inside(&s, prefix, "lib"));
    look_in_python(&s, inside(&s, prefix, ".venv")); /* `make demo`, for build/onnxpress */
    look_in_python(&s, prefix);

    look_in_prefix(&s, absolute_variable("VIRTUAL_ENV"));
    look_in_prefix(&s, absolute_variable("CONDA_PREFIX"));
    look_along(&s, getenv("PATH"), look_above_programs);
    look_in_user_site(&s);

    look_along(&s, getenv("LD_LIBRARY_PATH"), look_in_folder);
    look_along(&s, "/usr/local:/opt/homebrew:/usr", look_in_prefix);
    look_along(&s, "/usr/local/lib64:/usr/lib64", look_in_folder);
#if defined(__x86_64__)
    look_in_folder(&s, "/usr/lib/x86_64-linux-gnu");
#elif defined(__aarch64__)
    look_in_folder(&s, "/usr/lib/aarch64-linux-gnu");
#endif
    return !s.out_of_memory || fail_memory(err);
}

bool search_chosen(arena *memory, const char *place, string_list *found, error *err)
{
    static const char hint[] = "Set it to libonnxruntime's file or folder, or unset it.";
    const char *reason = NULL;
    const char *path = path_resolve_strictly(memory, place, &reason);
    if (reason)
        return fail(err, ERROR_RUNTIME, "ONNXPRESS_ORT is %s, which cannot be opened: %s\n%s",
                    place, reason, hint);
    search s = {memory, found, .out_of_memory = !path};
    add_file(&s, path);
    look_in_folder(&s, path);
    look_in_folder(&s, inside(&s, path, "capi"));
    look_in_folder(&s, inside(&s, path, "onnxruntime/capi"));
    look_in_prefix(&s, path);
    if (s.out_of_memory)
        return fail_memory(err);
    return found->count > 0 ||
           fail(err, ERROR_RUNTIME, "ONNXPRESS_ORT is %s, which holds no ONNX Runtime library\n%s",
                place, hint);
}
