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

static const struct mark *mark_of(const char *bytes, size_t size)
{
    for (const struct mark *mark = marks; mark < marks + COUNT_OF(marks); mark++) {
        if (size >= mark->size && memcmp(bytes, mark->bytes, mark->size) == 0)
            return mark;
    }
    return NULL;
}

static const char *convert(arena *memory, const char *name, const char *encoding, const char *bytes,
                           size_t *size, error *err)
{
    char *text = arena_alloc(memory, *size + 1, 3); /* a euro sign grows from one byte to three */
    if (!text)
        return no_memory(err);
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1) {
        error_set_system(err, errno, "decode", name);
        return NULL;
    }
    char *from = (char *)bytes;
    char *to = text;
    size_t room = 3 * *size;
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
    const struct mark *mark = mark_of(bytes, *size);
    if (mark) {
        bytes += mark->size;
        *size -= mark->size;
        if (mark->encoding)
            return convert(memory, name, mark->encoding, bytes, size, err);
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

/* In UTF-16, spaces and line ends have a zero byte in any script. A few stray zeros in UTF-8 are
 * no evidence, unless they stand beside a line end. */
static const char *unmarked_utf16(const char *bytes, size_t size, bool is_utf8)
{
    size_t units[2] = {0}; /* little-endian, big-endian */
    bool line_end = false;
    for (size_t i = 0; i + 1 < size; i += 2) {
        if ((bytes[i] == '\0') == (bytes[i + 1] == '\0'))
            continue;
        units[bytes[i] == '\0']++;
        line_end |= bytes[i] + bytes[i + 1] == '\n';
    }
    size_t most = max_size(units[0], units[1]);
    if (size % 2 != 0 || most == 0 || (is_utf8 && !line_end && 4 * most <= size))
        return NULL;
    return units[0] >= units[1] ? "UTF-16LE" : "UTF-16BE";
}

/* Western text has its accented letters in ones and twos. Longer runs are another script's code
 * page, and a UTF-8 character among them shows a damaged or mixed file. */
static bool may_be_windows_1252(const char *bytes, size_t size)
{
    size_t run = 0;
    for (size_t i = 0; i < size; i++) {
        uint32_t code = 0;
        run = (unsigned char)bytes[i] >= 0x80 ? run + 1 : 0;
        if (bytes[i] == '\0' || strchr("\x81\x8D\x8F\x90\x9D", bytes[i]) || run > 4 ||
            utf8_decode(bytes + i, size - i, &code) > 1)
            return false;
    }
    return true;
}

const char *encoding_guess_to_utf8(arena *memory, const char *name, const char *bytes, size_t *size,
                                   error *err)
{
    if (mark_of(bytes, *size))
        return encoding_to_utf8(memory, name, bytes, size, err);
    bool is_utf8 = utf8_valid_length(bytes, *size) == *size;
    const char *encoding = unmarked_utf16(bytes, *size, is_utf8);
    if (!encoding && !is_utf8 && may_be_windows_1252(bytes, *size))
        encoding = "WINDOWS-1252";
    return encoding ? convert(memory, name, encoding, bytes, size, err)
                    : encoding_to_utf8(memory, name, bytes, size, err);
}
