/* Errors: a kind, a message that names the cause, and perhaps a way out. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

typedef enum error_kind {
    ERROR_NONE,
    ERROR_USAGE,        /* an option or argument makes no sense */
    ERROR_INPUT,        /* a file or text is damaged or contradicts itself */
    ERROR_UNSUPPORTED,  /* valid input that is not implemented */
    ERROR_NOT_FOUND,    /* a file or model does not exist, or may not be read */
    ERROR_IO,           /* reading or writing failed */
    ERROR_NETWORK,      /* the hub cannot be reached, or misbehaves */
    ERROR_MEMORY,       /* an allocation failed */
    ERROR_RUNTIME,      /* ONNX Runtime is missing, or refuses a model */
    ERROR_VERIFICATION, /* a file was made, but gives other answers */
    ERROR_CANCELLED,    /* the progress callback asked to stop */
    ERROR_INTERNAL,     /* a fault in onnxpress */
} error_kind;

enum { ERROR_MESSAGE_SIZE = 1024, ERROR_HINT_SIZE = 512 };

/* Start from {0}. The first error is kept and later ones are dropped, so code may make a run of
 * calls and check once. One thread at a time. */
typedef struct error {
    error_kind kind;
    char message[ERROR_MESSAGE_SIZE];
    char hint[ERROR_HINT_SIZE];
} error;

/* What follows a newline in `format` becomes the hint. Control characters and broken UTF-8 that
 * arrive through the arguments are escaped, so the result is safe to print. */
void error_set(error *err, error_kind kind, const char *format, ...) PRINTF_LIKE(3, 4);
void error_setv(error *err, error_kind kind, const char *format, va_list arguments)
    PRINTF_LIKE(3, 0);

/* "cannot <action> <path>: <reason>", with the kind and hint that suit the errno value `code`. */
void error_set_system(error *err, int code, const char *action, const char *path);

/* Makes `problem`, if it is one, the error, unless there is one already. */
void error_pass_on(error *err, const error *problem);

void error_clear(error *err);

/* How often memory has run out on this thread. Much code tries one thing and, after any error,
 * falls back on another, so a result is right only if this has not grown while it was made. */
size_t error_memory_failures(void);

static inline bool failed(const error *err)
{
    return err->kind != ERROR_NONE;
}

/* For `return fail(...)`. Macros, so that static analysis sees that the result is false. */
#define fail(...) (error_set(__VA_ARGS__), false)
#define fail_system(...) (error_set_system(__VA_ARGS__), false)
#define fail_memory(err) (no_memory(err), false)

/* For `return no_memory(err)` in a function that returns a pointer. */
static inline void *no_memory(error *err)
{
    error_set(err, ERROR_MEMORY, "out of memory");
    return NULL;
}
