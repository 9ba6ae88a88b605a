/* Web addresses. */
#pragma once

#include "base/arena.h"

/* "scheme://host", with ":port" unless it is the usual one. Two addresses have the same origin
 * exactly when these are equal. It holds no password or signature, so messages may show it.
 * NULL unless `url` is a valid http or https address. */
const char *url_origin(arena *memory, const char *url);

/* Percent-encodes all but letters, digits, "-._~" and the characters of `keep`. NULL when memory
 * runs out. */
const char *url_encode(arena *memory, const char *text, const char *keep);
