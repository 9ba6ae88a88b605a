#include "json/write.h"

#include <errno.h>
#include <float.h>
#include <json-c/json.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/utf8.h"
#include "os/file.h"
#include "json/document.h"

static json new_document(arena *memory, json_object *root, error *err)
{
    if (!root)
        return (json){.object = no_memory(err)};
    return json_adopt(memory, "JSON", root, err);
}

json json_new_object(arena *memory, error *err)
{
    return new_document(memory, json_object_new_object(), err);
}

json json_new_array(arena *memory, error *err)
{
    return new_document(memory, json_object_new_array(), err);
}

static json out_of_memory(json parent)
{
    if (parent.document)
        no_memory(parent.document->err);
    return (json){.document = parent.document};
}

/* Takes ownership of `item`, which is NULL for null. */
static json attach(json parent, const char *key, json_object *item)
{
    int status = -1;
    if (key && json_kind_of(parent) == JSON_OBJECT)
        status = json_object_object_add(parent.object, key, item);
    else if (!key && json_kind_of(parent) == JSON_ARRAY)
        status = json_object_array_add(parent.object, item);
    if (status == 0)
        return (json){item, parent.document};
    json_object_put(item);
    return out_of_memory(parent);
}

static json attach_new(json parent, const char *key, json_object *item)
{
    return item ? attach(parent, key, item) : out_of_memory(parent);
}

json json_put_object(json parent, const char *key)
{
    return attach_new(parent, key, json_object_new_object());
}

json json_put_array(json parent, const char *key)
{
    return attach_new(parent, key, json_object_new_array());
}

void json_put_null(json parent, const char *key)
{
    attach(parent, key, NULL);
}

void json_put_bool(json parent, const char *key, bool item)
{
    attach_new(parent, key, json_object_new_boolean(item));
}

void json_put_int(json parent, const char *key, int64_t item)
{
    attach_new(parent, key, json_object_new_int64(item));
}

void json_put_number(json parent, const char *key, double item, int digits)
{
    if (!isfinite(item)) {
        json_put_null(parent, key);
        return;
    }
    if (digits > DBL_DECIMAL_DIG) /* more say nothing, and would not fit */
        digits = DBL_DECIMAL_DIG;
    char spelled[40];
    int length = snprintf(spelled, sizeof spelled - 2, "%.*g", digits, item);
    if (!strpbrk(spelled, ".e"))
        memcpy(spelled + length, ".0", 3);
    attach_new(parent, key, json_object_new_double_s(item, spelled));
}

void json_put_text(json parent, const char *key, const char *item, size_t length)
{
    if (length > INT_MAX / 4) {
        out_of_memory(parent);
    } else if (utf8_valid_length(item, length) == length) {
        attach_new(parent, key, json_object_new_string_len(item, (int)length));
    } else {
        char *escaped = malloc(4 * length + 1);
        if (escaped)
            utf8_escape(escaped, 4 * length + 1, item, length);
        attach_new(parent, key, escaped ? json_object_new_string(escaped) : NULL);
        free(escaped);
    }
}

void json_put_string(json parent, const char *key, const char *item)
{
    if (item)
        json_put_text(parent, key, item, strlen(item));
    else
        json_put_null(parent, key);
}

void json_put(json parent, const char *key, json item)
{
    attach(parent, key, json_object_get(item.object));
}

/* json-c escapes only the controls below U+0020, and passes on a key's malformed bytes. The line
 * breaks that remain are its own, between items. */
static void append_escaped(buffer *out, const char *text)
{
    const char *end = text + strlen(text);
    const char *plain = text;
    while (text < end) {
        uint32_t code = (unsigned char)*text;
        size_t size = code < 0x7F ? 1 : utf8_decode(text, (size_t)(end - text), &code);
        if (size > 0 && (code < 0x7F || !utf8_is_control(code))) {
            text += size;
            continue;
        }
        buffer_append(out, plain, (size_t)(text - plain));
        buffer_printf(out, size > 0 ? "\\u%04x" : "\\\\x%02x", (unsigned)code);
        plain = text += size > 0 ? size : 1;
    }
    buffer_append(out, plain, (size_t)(end - plain));
}

static bool print_into(buffer *out, json value, json_style style)
{
    if (!value.document || failed(value.document->err))
        return false;
    int flags = JSON_C_TO_STRING_NOSLASHESCAPE;
    if (style == JSON_INDENTED)
        flags |= JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED;
    errno = 0;
    const char *text = json_object_to_json_string_ext(value.object, flags);
    if (errno == ENOMEM) /* json-c leaves out what it found no room for */
        text = NULL;
    if (text)
        append_escaped(out, text);
    return (text && !out->failed) || fail_memory(value.document->err);
}

const char *json_print(arena *memory, json value, json_style style)
{
    buffer out = {0};
    const char *text = NULL;
    if (print_into(&out, value, style)) {
        text = arena_strndup(memory, out.data, out.size);
        if (!text)
            out_of_memory(value);
    }
    buffer_free(&out);
    return text;
}

bool json_save(json value, const char *path)
{
    buffer out = {0};
    bool ok = print_into(&out, value, JSON_INDENTED);
    buffer_append(&out, "\n", 1);
    ok = ok && (!out.failed || fail_memory(value.document->err)) &&
         file_save(path, out.data, out.size, value.document->err);
    buffer_free(&out);
    return ok;
}
