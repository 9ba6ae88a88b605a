/* For this folder only: how a tree comes to be owned by an arena. */
#pragma once

#include "json/json.h"

/* Takes ownership of `root`, even on failure. */
json json_adopt(arena *memory, const char *name, struct json_object *root, error *err);
