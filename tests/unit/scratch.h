/* A temporary folder for each test, which is also its current directory. */
#pragma once

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "os/file.h"
#include "os/path.h"
#include "unit.h"

typedef struct scratch {
    arena memory;
    error err;
    char folder[PATH_MAX];
} scratch;

static inline int scratch_enter(void **state)
{
    char pattern[PATH_MAX];
    const char *parent = getenv("TMPDIR");
    snprintf(pattern, sizeof pattern, "%s/onnxpress-test-XXXXXX", parent ? parent : "/tmp");
    scratch *s = calloc(1, sizeof *s);
    *state = s;
    return s && mkdtemp(pattern) && realpath(pattern, s->folder) ? chdir(s->folder) : -1;
}

static inline int scratch_leave(void **state)
{
    scratch *s = *state;
    arena_free(&s->memory);
    int status = chdir("/");
    folder_remove(s->folder);
    free(s);
    return status;
}

/* The body sees `s`. */
#define SCRATCH_TEST(name)               \
    static void name##_body(scratch *s); \
    static void name(void **state)       \
    {                                    \
        name##_body(*state);             \
    }                                    \
    static void name##_body(scratch *s)
#define scratch_test(name) cmocka_unit_test_setup_teardown(name, scratch_enter, scratch_leave)

static inline const char *scratch_path(scratch *s, const char *name)
{
    return path_join(&s->memory, s->folder, name);
}

/* Writes a file, and the folders above it. Gives its absolute path. */
static inline const char *scratch_write(scratch *s, const char *name, const char *text)
{
    const char *path = scratch_path(s, name);
    assert_true(folder_create(path_parent(&s->memory, path), &s->err));
    assert_true(file_save(path, text, strlen(text), &s->err));
    return path;
}

/* Checks the error and clears it. */
static inline void scratch_expect(scratch *s, error_kind kind, const char *part)
{
    assert_error(&s->err, kind, part);
    error_clear(&s->err);
}
