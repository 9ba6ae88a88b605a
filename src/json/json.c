#include "json/json.h"

#include <json-c/json.h>
#include <math.h>
#include <string.h>

#include "base/buffer.h"

json_kind json_kind_of(json value)
{
    switch (json_object_get_type(value.object)) {
    case json_type_boolean:
        return JSON_BOOL;
    case json_type_int:
    case json_type_double:
        return JSON_NUMBER;
    case json_type_string:
        return JSON_STRING;
    case json_type_array:
        return JSON_ARRAY;
    case json_type_object:
        return JSON_OBJECT;
    default:
        return JSON_ABSENT;
    }
}

/* Values do not carry their path, which would slow every read. An error searches for it. */
static bool find_path(json from, const json_object *target, buffer *path)
{
    if (from.object == target)
        return true;
    size_t mark = path->size;
    if (json_kind_of(from) == JSON_ARRAY) {
        for (size_t i = 0; i < json_count(from); i++, path->size = mark) {
            buffer_printf(path, "[%zu]", i);
            if (find_path(json_at(from, i), target, path))
                return true;
        }
    } else if (json_kind_of(from) == JSON_OBJECT) {
        for (json_member m = json_first(from); m.key; m = json_next(m), path->size = mark) {
            buffer_printf(path, "%s%s", mark > 0 ? "." : "", m.key);
            if (find_path(m.value, target, path))
                return true;
        }
    }
    return false;
}

void json_complain(json value, error_kind kind, const char *format, ...)
{
    if (!value.document || failed(value.document->err))
        return;
    error said = {0};
    va_list arguments;
    va_start(arguments, format);
    error_setv(&said, kind, format, arguments);
    va_end(arguments);

    buffer path = {0};
    json root = {value.document->root, value.document};
    bool inside = json_present(value) && find_path(root, value.object, &path) && path.size > 0;
    error_set(value.document->err, kind, "%s%s%s %s\n%s", value.document->name, inside ? ": " : "",
              inside ? buffer_text(&path) : "", said.message, said.hint);
    buffer_free(&path);
}

static void complain_of_type(json value, const char *wanted)
{
    const char *found = json_kind_of(value) == JSON_ARRAY ? "a list" : "an object";
    if (json_kind_of(value) < JSON_ARRAY)
        found = json_object_to_json_string_ext(value.object, JSON_C_TO_STRING_NOSLASHESCAPE);
    json_complain(value, ERROR_INPUT, "should be %s, not %.60s", wanted, found ? found : "this");
}

/* True for a value of that kind. Any other, unless it is absent, is an error. */
static bool expect(json value, json_kind kind, const char *wanted)
{
    if (json_present(value) && json_kind_of(value) != kind)
        complain_of_type(value, wanted);
    return json_kind_of(value) == kind;
}

json json_get(json object, const char *key)
{
    json member = {.document = object.document};
    if (expect(object, JSON_OBJECT, "an object"))
        json_object_object_get_ex(object.object, key, &member.object);
    return member;
}

json json_need(json object, const char *key)
{
    json member = json_get(object, key);
    if (!json_present(member))
        json_complain(object, ERROR_INPUT, "has no \"%s\"", key);
    return member;
}

bool json_has(json object, const char *key)
{
    return json_kind_of(object) == JSON_OBJECT &&
           json_object_object_get_ex(object.object, key, NULL);
}

size_t json_count(json container)
{
    if (json_kind_of(container) == JSON_OBJECT)
        return (size_t)json_object_object_length(container.object);
    return expect(container, JSON_ARRAY, "a list") ? json_object_array_length(container.object) : 0;
}

json json_at(json array, size_t index)
{
    json item = {.document = array.document};
    if (expect(array, JSON_ARRAY, "a list"))
        item.object = json_object_array_get_idx(array.object, index);
    return item;
}

bool json_as_bool(json value, bool fallback)
{
    return expect(value, JSON_BOOL, "true or false") ? json_object_get_boolean(value.object)
                                                     : fallback;
}

int64_t json_as_int(json value, int64_t fallback)
{
    if (!expect(value, JSON_NUMBER, "a whole number"))
        return fallback;
    if (json_object_is_type(value.object, json_type_int))
        return json_object_get_int64(value.object);
    double number = json_object_get_double(value.object);
    if (number != floor(number)) {
        complain_of_type(value, "a whole number");
        return fallback;
    }
    if (fabs(number) >= 0x1p63)
        return number > 0 ? INT64_MAX : INT64_MIN;
    return (int64_t)number;
}

double json_as_number(json value, double fallback)
{
    return expect(value, JSON_NUMBER, "a number") ? json_object_get_double(value.object) : fallback;
}

const char *json_as_string(json value, const char *fallback)
{
    return expect(value, JSON_STRING, "a string") ? json_object_get_string(value.object) : fallback;
}

size_t json_string_length(json value)
{
    return (size_t)json_object_get_string_len(value.object);
}

static json_member member_at(struct lh_entry *entry, json_document *document)
{
    if (!entry)
        return (json_member){0};
    return (json_member){lh_entry_k(entry), {lh_entry_v(entry), document}, entry};
}

json_member json_first(json object)
{
    if (!expect(object, JSON_OBJECT, "an object"))
        return (json_member){0};
    return member_at(json_object_get_object(object.object)->head, object.document);
}

json_member json_next(json_member member)
{
    return member_at(member.entry->next, member.value.document);
}
