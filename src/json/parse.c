#include <errno.h>
#include <json-c/json.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "os/encoding.h"
#include "os/path.h"
#include "json/document.h"
#include "json/text_file.h"

enum { DEEPEST_NESTING = 64 };
/* json-c takes about 800 bytes for an object, and 100 for any other value. */
enum { MOST_OBJECTS = 2000000, MOST_VALUES = 16000000 };

static void release_tree(void *root)
{
    json_object_put(root);
}

json json_adopt(arena *memory, const char *name, json_object *root, error *err)
{
    json_document *document = NULL;
    if (arena_defer(memory, release_tree, root))
        document = arena_new(memory, json_document, 1);
    const char *kept_name = arena_strdup(memory, name);
    if (!document || !kept_name)
        return (json){.object = no_memory(err)};
    *document = (json_document){kept_name, root, err};
    return (json){root, document};
}

static size_t line_of(const char *text, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i < offset; i++)
        line += text[i] == '\n';
    return line;
}

static bool only_space(const char *text, size_t from, size_t size)
{
    while (from < size && strchr(" \t\r\n", text[from]))
        from++;
    return from >= size;
}

/* Sets the error and gives NULL unless the text is one whole value other than null. */
static json_object *parse_tree(json_tokener *parser, const char *name, const char *text,
                               size_t size, error *err)
{
    errno = 0;
    json_object *root = json_tokener_parse_ex(parser, text, (int)size);
    size_t end = json_tokener_get_parse_end(parser);
    if (json_tokener_get_error(parser) == json_tokener_continue)
        root = json_tokener_parse_ex(parser, "", 1); /* a bare number ends only at a NUL */
    enum json_tokener_error status = json_tokener_get_error(parser);
    if (errno == ENOMEM) /* json-c 0.16 does not say so, and may go on with part of a string */
        no_memory(err);
    else if (root && only_space(text, end, size))
        return root;

    if (status == json_tokener_error_depth) {
        error_set(err, ERROR_UNSUPPORTED, "%s is nested too deeply, past the limit of %d levels",
                  name, DEEPEST_NESTING);
        return NULL;
    }
    const char *reason = json_tokener_error_desc(status);
    if (status == json_tokener_success)
        reason = root ? "more follows the end" : "it holds only null";
    else if (end >= size)
        reason = only_space(text, 0, size) ? "it is empty" : "it is cut short";
    if (memchr(text, '\n', size))
        error_set(err, ERROR_INPUT, "%s is not valid JSON: %s, at line %zu", name, reason,
                  line_of(text, end));
    else
        error_set(err, ERROR_INPUT, "%s is not valid JSON: %s", name, reason);
    json_object_put(root);
    return NULL;
}

/* The surrogate that "\uD83D" at `text` spells, if it lies in the 1024 from `first`; else 0. */
static uint32_t escaped_surrogate(const char *text, uint32_t first)
{
    char digits[5] = {0};
    memcpy(digits, text + 2, 4);
    if (text[0] != '\\' || text[1] != 'u' || strspn(digits, "0123456789abcdefABCDEF") < 4)
        return 0;
    uint32_t unit = (uint32_t)strtoul(digits, NULL, 16);
    return unit >= first && unit < first + 0x400 ? unit : 0;
}

/* json-c drops some characters that are escaped as surrogate pairs, such as U+2D800, and Python
 * writes them so by default. This spells every pair in UTF-8 first. */
static const char *join_surrogates(arena *memory, const char *text, size_t *size, error *err)
{
    enum { PAIR = 12 };
    if (!memmem(text, *size, "\\ud", 3) && !memmem(text, *size, "\\uD", 3))
        return text;
    char *joined = arena_alloc(memory, *size + 1, 1);
    if (!joined)
        return no_memory(err);
    size_t used = 0;
    for (size_t at = 0; at < *size;) {
        uint32_t high =
            text[at] == '\\' && *size - at >= PAIR ? escaped_surrogate(text + at, 0xD800) : 0;
        uint32_t low = high ? escaped_surrogate(text + at + PAIR / 2, 0xDC00) : 0;
        if (low) {
            uint32_t code = 0x10000 + ((high & 0x3FF) << 10 | (low & 0x3FF));
            used += (size_t)utf8proc_encode_char((utf8proc_int32_t)code,
                                                 (utf8proc_uint8_t *)joined + used);
            at += PAIR;
            continue;
        }
        if (text[at] == '\\' && at + 1 < *size)
            joined[used++] = text[at++];
        joined[used++] = text[at++];
    }
    *size = used;
    return joined;
}

/* The marks inside strings count too, which errs on the safe side and needs no second parser. */
static bool check_counts(const char *name, const char *text, size_t size, error *err)
{
    size_t objects = 0;
    size_t values = 0;
    for (size_t i = 0; size > MOST_OBJECTS && i < size; i++) {
        objects += text[i] == '{';
        values += text[i] == ',' || text[i] == '[';
    }
    return (objects <= MOST_OBJECTS && values <= MOST_VALUES) ||
           fail(err, ERROR_UNSUPPORTED, "%s has more than the limit of %d %s", name,
                objects > MOST_OBJECTS ? MOST_OBJECTS : MOST_VALUES,
                objects > MOST_OBJECTS ? "objects" : "values");
}

static json parse_text(arena *memory, arena *scratch, const char *name, const char *text,
                       size_t size, error *err)
{
    text = check_counts(name, text, size, err) ? join_surrogates(scratch, text, &size, err) : NULL;
    if (!text)
        return (json){0};
    json_tokener *parser = json_tokener_new_ex(DEEPEST_NESTING);
    if (!parser)
        return (json){.object = no_memory(err)};
    json_object *root = parse_tree(parser, name, text, size, err);
    json_tokener_free(parser);
    return root ? json_adopt(memory, name, root, err) : (json){0};
}

json json_parse(arena *memory, const char *name, const char *text, size_t size, error *err)
{
    arena scratch = {0};
    text = text_file_check_size(name, size, err)
               ? encoding_to_utf8(&scratch, name, text, &size, err)
               : NULL;
    json root = text ? parse_text(memory, &scratch, name, text, size, err) : (json){0};
    arena_free(&scratch);
    return root;
}

json json_load(arena *memory, const char *path, error *err)
{
    arena scratch = {0};
    size_t size = 0;
    const char *text = text_file_load(&scratch, path, &size, err);
    json root = text ? parse_text(memory, &scratch, path, text, size, err) : (json){0};
    arena_free(&scratch);
    return root;
}

json json_load_optional(arena *memory, const char *folder, const char *name, error *err)
{
    const char *path = path_join(memory, folder, name);
    if (!path)
        return (json){.object = no_memory(err)};
    return path_is_file(path) ? json_load(memory, path, err) : (json){0};
}
