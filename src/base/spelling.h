/* Suggestions for mistyped names. */
#pragma once

#include "base/error.h"

/* Whichever of `best` and `candidate` is nearer to `typed`; NULL if neither is near. Start with
 * NULL for `best`, and pass each name in turn. */
const char *spelling_nearer(const char *typed, const char *best, const char *candidate);

/* An ERROR_USAGE that suggests `near`, unless that is NULL, and lists the `known` names. */
void spelling_refuse(const char *kind, const char *typed, const char *near, const char *known,
                     error *err);
