/* Where ONNX Runtime's library may be. Nothing here loads it or starts a program. */
#pragma once

#include "base/arena.h"

/* The libraries that a user means by `place`: a file, or a folder that is a Python environment,
 * an unpacked release, the Python package, or holds one of these directly. Paths are absolute.
 * Finding none is an error. */
bool search_chosen(arena *memory, const char *place, string_list *found, error *err);

/* Every library in the usual places, best first: beside `program` (an absolute path, or NULL),
 * in the active Python or conda environment, in the environments on PATH and the user's own
 * packages, then in the system's folders. Relative paths in the environment are ignored, so that
 * what lies in the current directory is never run. */
bool search_usual(arena *memory, const char *program, string_list *found, error *err);
