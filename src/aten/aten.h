/* Translates the .pt2 archives that torch.export.save writes. Nothing in them is executed. */
#pragma once

#include "base/progress.h"
#include "ir/graph.h"

typedef struct aten_program {
    model *model; /* in float32, and not cleaned up yet */
    const char *fingerprint;
    uint64_t parameters;
    ARRAY(extent) examples; /* the size of each input when it was exported */
    string_list notes;      /* what the user should know */
} aten_program;

/* By its name, or else by what it holds. */
bool aten_is_archive(const char *path);

/* The weights stay in the file, which is closed with `memory`. Unsupported operators that the error
 * has no room for go to the listener. */
bool aten_translate(aten_program *out, arena *memory, const char *path, int64_t opset,
                    const progress *listener, error *err);
