/* The precisions that a graph can be written in. They know nothing of families or tasks. */
#pragma once

#include "passes/pass.h"

typedef struct precision {
    const char *name;
    const char *file_name; /* in the converted folder's onnx/ */
    const char *summary;
    const pass *pass; /* NULL for fp32, the form that graphs are built in */
    bool skips_padding;
    /* What verification demands unless the user says otherwise, in percent. */
    double min_agreement, max_error;
} precision;

enum { MOST_PRECISIONS = 16 };

/* fp32 is number 0. NULL past the last. */
const precision *precision_at(size_t index);

/* An unknown name is an ERROR_USAGE that lists the known ones. */
const precision *precision_named(const char *name, error *err);

extern const pass pass_int8;
