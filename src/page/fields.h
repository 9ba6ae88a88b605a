/* Reading a report without complaints. Its entries may be from an older release, or edited, and
 * that must not fail a conversion: a value of the wrong type counts as absent. */
#pragma once

#include <math.h>

#include "json/json.h"

static inline json field(json object, const char *key)
{
    return json_kind_of(object) == JSON_OBJECT ? json_get(object, key) : (json){0};
}

static inline json field_of_kind(json object, const char *key, json_kind kind)
{
    json member = field(object, key);
    return json_kind_of(member) == kind ? member : (json){0};
}

static inline json field_list(json object, const char *key)
{
    return field_of_kind(object, key, JSON_ARRAY);
}

static inline json field_object(json object, const char *key)
{
    return field_of_kind(object, key, JSON_OBJECT);
}

/* NULL if absent. */
static inline const char *field_text(json object, const char *key)
{
    return json_as_string(field_of_kind(object, key, JSON_STRING), NULL);
}

/* NaN if absent or infinite. */
static inline double field_number(json object, const char *key)
{
    double number = json_as_number(field_of_kind(object, key, JSON_NUMBER), NAN);
    return isfinite(number) ? number : NAN;
}

static inline bool field_is_true(json object, const char *key)
{
    return json_as_bool(field_of_kind(object, key, JSON_BOOL), false);
}
