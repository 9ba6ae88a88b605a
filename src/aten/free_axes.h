/* The free axes of the inputs: which are the same, which export froze, and what they are called. */
#pragma once

#include "aten/operand.h"

typedef struct user_input {
    const char *exported_name;
    value *value;
    json sizes; /* as they are recorded */
} user_input;

typedef ARRAY(user_input) user_inputs;

/* Sets the inputs' shapes, the translation's `axes`, and the program's examples. */
void free_axes_settle(translation *t, user_inputs inputs);

/* The name that onnxpress.export asks for; NULL if there is none. */
const char *free_axis_wanted_name(const translation *t, const char *port, int axis);
