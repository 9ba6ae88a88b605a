#include "os/encoding.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>

#include "base/checked.h"
#include "base/utf8.h"

/* UTF-32LE comes before UTF-16LE, whose mark is the start of its own. */
static const struct mark {
    const char *bytes;
    size_t size;
    const char *encoding;
} marks[] = {
    {"\xFF\xFE\0\0", 4, "UTF-32LE"}, {"\0\0\xFE\xFF", 4, "UTF-32BE"}, {"\xFF\xFE", 2, "UTF-16LE"},
    {"\xFE\xFF", 2, "UTF-16BE"},     {"\xEF\xBB\xBF", 3, NULL},
};

static const char *convert(arena *memory, const char *name, const char *encoding, const char *bytes,
                           size_t *size, error *err)
{
    char *text = arena_alloc(memory, *size + 1, 2);
    if (!text)
        return no_memory(err);
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1) {
        error_set_system(err, errno, "decode", name);
        return NULL;
    }
    char *from = (char *)bytes;
    char *to = text;
    size_t room = 2 * *size;
    bool whole = iconv(converter, &from, size, &to, &room) != (size_t)-1;
    iconv_close(converter);
    if (!whole) {
        error_set(err, ERROR_INPUT, "%s starts as %s text but is not\nSave it as UTF-8.", name,
                  encoding);
        return NULL;
    }
    *size = (size_t)(to - text);
    return text;
}

const char *encoding_to_utf8(arena *memory, const char *name, const char *bytes, size_t *size,
                             error *err)
{
    for (const struct mark *mark = marks; mark < marks + COUNT_OF(marks); mark++) {
        if (*size < mark->size || memcmp(bytes, mark->bytes, mark->size) != 0)
            continue;
        bytes += mark->size;
        *size -= mark->size;
        if (mark->encoding)
            return convert(memory, name, mark->encoding, bytes, size, err);
        break;
    }
    size_t valid = utf8_valid_length(bytes, *size);
    if (valid == *size)
        return bytes;
    size_t line = 1;
    for (size_t i = 0; i < valid; i++)
        line += bytes[i] == '\n';
    error_set(err, ERROR_INPUT,
              "%s is not UTF-8 text: line %zu has the byte 0x%02X\n"
              "Save it as UTF-8.",
              name, line, (unsigned char)bytes[valid]);
    return NULL;
}
