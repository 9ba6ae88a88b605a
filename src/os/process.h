/* Facts about this process. */
#pragma once

#include "base/arena.h"

/* The running program's absolute path; NULL if it cannot be told. */
const char *process_program(arena *memory);

/* The user's home folder as the system records it, whatever HOME says; NULL if there is none. */
const char *process_home(arena *memory);

/* Sets an environment variable unless it has a value. False if memory runs out. */
bool process_default_variable(const char *name, const char *value);
