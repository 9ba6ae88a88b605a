/* Building JSON. Running out of memory is recorded in the document's error: check it once. */
#pragma once

#include "json/json.h"

json json_new_object(arena *memory, error *err);
json json_new_array(arena *memory, error *err);

/* Each sets the member `key` of an object, or appends to an array when `key` is NULL. */
json json_put_object(json parent, const char *key);
json json_put_array(json parent, const char *key);
void json_put_null(json parent, const char *key);
void json_put_bool(json parent, const char *key, bool item);
void json_put_int(json parent, const char *key, int64_t item);

/* Written with `digits` significant digits: 9 keep a float exact, 17 a double. NaN and the
 * infinities, which JSON lacks, become null. */
void json_put_number(json parent, const char *key, double item, int digits);

/* NULL becomes null. Bytes that are not UTF-8, as a path may have, are spelled \xNN. */
void json_put_string(json parent, const char *key, const char *item);
void json_put_text(json parent, const char *key, const char *item, size_t length);

/* Shares a value from any document. */
void json_put(json parent, const char *key, json item);

typedef enum json_style { JSON_ONE_LINE, JSON_INDENTED } json_style;

/* Without a final newline, and with no raw control character, so that it is safe on a terminal.
 * NULL if this or any earlier call on the document failed. */
const char *json_print(arena *memory, json value, json_style style);

/* Indented, with a final newline. */
bool json_save(json value, const char *path);
