/* Looking at any ONNX file: what is in it, and whether it is valid and loads. */
#pragma once

#include "base/progress.h"
#include "onnx/census.h"
#include "json/json.h"

typedef struct examination {
    const model *model;
    census census;
    string_list warnings;
    const char *loaded_by; /* the version of ONNX Runtime; NULL if it was not loaded */
    json json;
} examination;

/* With `check`, a file that breaks a rule or does not load is an error; having no ONNX Runtime to
 * load it with is a warning. Everything lives in `memory`. */
bool examine(examination *out, arena *memory, const char *path, bool check,
             const progress *listener, error *err);
