/* The conditions on the inputs' sizes under which an export holds. They are Python expressions,
 * such as "(L['x'].size()[1] // 5) == 9", and are only ever worked out as arithmetic. */
#pragma once

#include <stddef.h>

/* The size of an axis of the input whose keys, joined by "_" and in lower case, are `input`. NaN if
 * there is none. */
typedef double guard_lookup(void *context, const char *input, size_t axis);

/* 1 or 0; NaN if the guard says anything but arithmetic on sizes. */
double guard_evaluate(const char *text, guard_lookup *lookup, void *context);
