/* Lists of names, as users type them. */
#pragma once

#include "base/arena.h"

/* Appends copies of the items of "a, b,c", without the spaces around them. NULL has no items; an
 * empty item is an ERROR_USAGE. */
bool list_parse(arena *memory, const char *text, string_list *items, error *err);

bool list_has(string_list items, const char *item);

/* Whether any of the globs matches the name, as it is or with dots for its slashes, which is how
 * PyTorch's exporter parts the names of modules. */
bool list_matches(string_list globs, const char *name);

/* Unless the item is in the list, an ERROR_USAGE: "the model has no <kind> <item>", with those that
 * it has. */
bool list_require(string_list items, const char *item, const char *kind, error *err);
