/* Reading JSON with types checked and errors that say where: "config.json: id2label.3 should be a
 * string, not 7". A problem is recorded in the document's error and the call returns its fallback,
 * so read a run of values and check `failed(err)` once. null counts as absent. */
#pragma once

#include <stdint.h>

#include "base/arena.h"

/* Freed with its arena. `err` must outlive every call on the document's values. */
typedef struct json_document {
    const char *name;
    struct json_object *root;
    error *err;
} json_document;

/* A value in a document; pass it by value. */
typedef struct json {
    struct json_object *object; /* NULL when absent */
    json_document *document;    /* NULL only in a json that is all zero, which is absent too */
} json;

typedef enum json_kind {
    JSON_ABSENT,
    JSON_BOOL,
    JSON_NUMBER,
    JSON_STRING,
    JSON_ARRAY,
    JSON_OBJECT,
} json_kind;

/* Both give an absent value on failure. They take a byte order mark, UTF-16 that starts with one,
 * and the NaN, Infinity and huge integers that Python writes. `name` appears in errors. */
json json_parse(arena *memory, const char *name, const char *text, size_t size, error *err);
json json_load(arena *memory, const char *path, error *err);

/* Like json_load, but a file that does not exist is an absent value and no error. */
json json_load_optional(arena *memory, const char *folder, const char *name, error *err);

json_kind json_kind_of(json value);

static inline bool json_present(json item)
{
    return item.object != NULL;
}

/* A member of an object; absent if the object is, or lacks it. json_need reports the lack. */
json json_get(json object, const char *key);
json json_need(json object, const char *key);

/* Whether the key is there, even with null as its value. */
bool json_has(json object, const char *key);

/* The items of an array, or the members of an object; 0 if absent. */
size_t json_count(json container);
json json_at(json array, size_t index);

/* Absent values give the fallback. Integers beyond int64_t saturate; 512.0 is an integer. */
bool json_as_bool(json value, bool fallback);
int64_t json_as_int(json value, int64_t fallback);
double json_as_number(json value, double fallback);
const char *json_as_string(json value, const char *fallback);

/* A string's length in bytes, which counts any NULs inside it. */
size_t json_string_length(json value);

/* for (json_member m = json_first(object); m.key; m = json_next(m)) */
typedef struct json_member {
    const char *key;
    json value;
    struct lh_entry *entry;
} json_member;
json_member json_first(json object);
json_member json_next(json_member member);

/* Records "<document>: <path to value> <message>". A newline in `format` starts the hint. */
void json_complain(json value, error_kind kind, const char *format, ...) PRINTF_LIKE(3, 4);
