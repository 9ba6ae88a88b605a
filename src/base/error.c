#include "base/error.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/utf8.h"

static _Thread_local size_t memory_failures;

size_t error_memory_failures(void)
{
    return memory_failures;
}

void error_setv(error *err, error_kind kind, const char *format, va_list arguments)
{
    if (failed(err))
        return;
    err->kind = kind;
    memory_failures += kind == ERROR_MEMORY;

    /* Formatting the part before the newline alone tells where the hint starts, whatever
     * newlines the arguments hold. */
    char first_line[ERROR_MESSAGE_SIZE];
    snprintf(first_line, sizeof first_line, "%.*s", (int)strcspn(format, "\n"), format);
    char whole[4 * (ERROR_MESSAGE_SIZE + ERROR_HINT_SIZE)];
    va_list again;
    va_copy(again, arguments);
    vsnprintf(whole, sizeof whole, first_line, arguments);
    size_t split = strlen(whole);
    vsnprintf(whole, sizeof whole, format, again);
    va_end(again);

    const char *hint = whole[split] ? whole + split + 1 : "";
    utf8_escape(err->message, sizeof err->message, whole, split);
    utf8_escape(err->hint, sizeof err->hint, hint, strlen(hint));
}

void error_set(error *err, error_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error_setv(err, kind, format, arguments);
    va_end(arguments);
}

void error_set_system(error *err, int code, const char *action, const char *path)
{
    if (code == ENOSPC || code == EDQUOT) {
        error_set(err, ERROR_IO,
                  "cannot %s %s: the disk is full\nFree some space, or use a folder on another "
                  "disk.",
                  action, path);
        return;
    }
    error_kind kind = ERROR_IO;
    if (code == ENOENT)
        kind = ERROR_NOT_FOUND;
    else if (code == ENOMEM)
        kind = ERROR_MEMORY;
    error_set(err, kind, "cannot %s %s: %s", action, path, strerror(code));
}

void error_pass_on(error *err, const error *problem)
{
    if (!failed(err))
        *err = *problem;
}

void error_clear(error *err)
{
    err->kind = ERROR_NONE;
    err->message[0] = '\0';
    err->hint[0] = '\0';
}
