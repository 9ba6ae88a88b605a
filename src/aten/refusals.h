/* What cannot be translated becomes a node that only says why. Translation goes on past it, so that
 * all are listed at once, and one whose result nothing needs dies with the other dead nodes. */
#pragma once

#include "aten/translation.h"

/* The stand-in for one result. `inputs` keep other refusals alive, and may hold NULL. */
value *refusal_add(translation *t, const char *what, dtype type, shape dims, value_list inputs);

/* Removes dead nodes, and fails if any refusal is left. */
bool refusals_report(translation *t, const progress *listener);
